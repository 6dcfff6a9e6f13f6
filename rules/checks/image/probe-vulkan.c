/*
 * Checks which devices the image's own Vulkan drivers offer, and which device the engine will
 * select.
 */
#include "lib/census/hardware.h"
#include "lib/number.h"
#include "rules/checks/image/probe.h"
#include "rules/image/toolkit.h"
#include "rules/judge.h"

#define VISIBLE "GGML_VK_VISIBLE_DEVICES"

static const char *variable(const struct plan *plan, const char *name)
{
	const char *prefix = text("%s=", name), *value = NULL;

	J_FOREACH_STR(assignment, image_probe_result(plan, "env"))
		value = either(startswith(assignment, prefix), value);
	return value;
}

static const json_t *first_gpu(const json_t *devices)
{
	const json_t *other = NULL;

	J_FOREACH(entry, devices) {
		if (in_words("discrete integrated", j_str(entry, "type")))
			return entry;
		if (!other && !j_is(entry, "type", "cpu"))
			other = entry;
	}
	return other;
}

/* Returns the path, in the image, of the Vulkan driver manifest for this GPU, or NULL. */
static const char *own_manifest(const struct plan *plan)
{
	const struct driver *driver = driver_by_name(j_str(plan->device, "driver"));

	J_FOREACH_STR(path, image_probe_result(plan, "vulkan.manifests"))
		if (driver && in_globs(driver->manifests, path_name(path)))
			return path;
	return NULL;
}

static bool nodes_open(const struct plan *plan)
{
	const char *path;
	json_t *answer;

	json_object_foreach(image_probe_result(plan, "nodes"), path, answer)
		if (j_int(answer, "errno") != 0)
			return false;
	return true;
}

static json_t *with_cause(json_t *finding, const char *cause)
{
	j_set_str(evidence(finding), "cause", cause);
	return finding;
}

static json_t *fix_driver(json_t *finding, const struct plan *plan, const char *more)
{
	fix_image_packages(finding, plan,
			   text("%s %s", more, device_vulkan_packages(plan->device)));
	return finding;
}

/* Reports a driver that is installed and can open its device nodes, but lists no GPU. */
static json_t *judge_driver_without_gpu(const struct plan *plan, struct findings *out)
{
	const char *first_message = j_at(image_probe_result(plan, "messages"), 0);

	if (image_probe_result(plan, "vulkan.planned.error") || is_nvidia(plan->device))
		return fix_driver(with_cause(fail(out, "the image's driver %s does not start%s%s",
						  own_manifest(plan), first_message ? ": " : "",
						  either(first_message, "")),
					     "driver-broken"),
				  plan, "");

	json_t *finding = fail(
		out, "the image's driver %s does not recognise this GPU%s", own_manifest(plan),
		j_get(plan->device, "arch") ? text(" (%s)", j_show(plan->device, "arch")) : "");
	fix(finding, "rebuild",
	    "build on a newer base image; the container uses the image's Mesa, not the host's");
	return with_cause(finding, "unrecognised");
}

static json_t *judge_no_gpu(const struct plan *plan, struct findings *out)
{
	const json_t *unfiltered = image_probe_result(plan, "vulkan.unfiltered");
	const json_t *all = j_get(
		unfiltered ? unfiltered : image_probe_result(plan, "vulkan.planned"), "devices");
	json_t *finding;

	if (first_gpu(all)) {
		finding = fail(
			out,
			"the image's driver offers \"%s\", but an environment variable hides it",
			j_show(first_gpu(all), "name"));
		fix(finding, "",
		    "drop VK_DRIVER_FILES, VK_ICD_FILENAMES and VK_LOADER_DRIVERS_DISABLE from the image and --env, or have VK_LOADER_DRIVERS_SELECT match that driver");
		return with_cause(finding, "hidden");
	}
	if (own_manifest(plan) && !nodes_open(plan))
		return with_cause(
			skip(out,
			     "the image has a driver, but it cannot work until the device node can be opened"),
			"node");
	if (own_manifest(plan))
		return judge_driver_without_gpu(plan, out);
	if (json_array_size(all) > 0)
		finding = with_cause(
			fail(out, "the image's only Vulkan device is a software renderer, \"%s\"",
			     j_show(json_array_get(all, 0), "name")),
			"software-only");
	else
		finding = with_cause(
			fail(out, "the image has the Vulkan loader, but no driver for this GPU"),
			"no-driver");
	if (!is_nvidia(plan->device))
		return fix_driver(finding, plan, "");
	fix(finding, "root",
	    "install the Vulkan part of the host's NVIDIA driver, and generate the CDI spec again");
	return finding;
}

static void judge_vulkan(const struct plan *plan, struct findings *out)
{
	const json_t *planned = image_probe_result(plan, "vulkan.planned");
	const char *version = j_str(planned, "loader_version");
	json_t *finding;

	if (!planned)
		return;
	if (j_get(planned, "crash")) {
		finding = with_cause(fail(out, "the image's Vulkan driver crashes (%s)",
					  j_show(planned, "crash")),
				     "crash");
		fix(finding, "rebuild", "build on a base with another version of the driver");
	} else if (!j_true(planned, "loader")) {
		finding = with_cause(fail(out, "the image has no Vulkan loader: %s",
					  j_show(planned, "loader_error")),
				     "no-loader");
		fix_driver(finding, plan, "vulkan");
	} else if (version_below(version, VULKAN_NEEDED)) {
		finding = with_cause(
			fail(out, "the image's loader has Vulkan %s, and ggml needs " VULKAN_NEEDED,
			     version),
			"old-loader");
		fix(finding, "rebuild", "build on a newer base image");
	} else if (!first_gpu(j_get(planned, "devices"))) {
		finding = judge_no_gpu(plan, out);
	} else if (loader_ignores_selection(version)) {
		finding = with_cause(
			advise(out,
			       "the image has a driver that finds a GPU, but its Vulkan loader %s ignores VK_LOADER_DRIVERS_SELECT, so other drivers stay visible",
			       version),
			"unselected");
		fix(finding, "rebuild", "build on a newer base image");
	} else {
		finding = pass(out, "the image has Vulkan %s, and a driver that finds a GPU",
			       either(version, "1"));
	}
	json_object_update(evidence(finding), image_probe_result(plan, "vulkan"));
	j_set(evidence(finding), "messages", image_probe_result(plan, "messages"));
}

/*
 * Returns the device that ggml calls Vulkan0, or NULL. `visible` is the value of
 * GGML_VK_VISIBLE_DEVICES, which holds indices into the loader's device list. An index that is out
 * of range turns the backend off.
 */
static const json_t *engine_device(const json_t *devices, const char *visible)
{
	json_auto_t *indices = j_split(visible, ", ");

	if (!visible)
		return first_gpu(devices);
	J_FOREACH_STR(index, indices)
		if (leading_number(index) >= (int64_t)json_array_size(devices))
			return NULL;
	return json_array_get(devices, (size_t)leading_number(j_at(indices, 0)));
}

static const char *describe_heaps(const json_t *entry)
{
	json_auto_t *heaps = json_array();

	J_FOREACH(heap, j_get(entry, "heaps"))
		j_add_str(heaps, text("%s%s (budget %s)", format_size(j_int(heap, "size_bytes")),
				      j_true(heap, "device_local") ? " device-local" : "",
				      format_size(j_int(heap, "budget_bytes"))));
	return j_join(heaps, ", ");
}

static void judge_device(const struct plan *plan, struct findings *out)
{
	const json_t *devices = image_probe_result(plan, "vulkan.planned.devices");
	const char *visible = variable(plan, VISIBLE);
	const json_t *entry = engine_device(devices, visible);
	const char *name = j_show(entry, "name");
	const char *address = either(j_str(entry, "id"), j_str(entry, "pci_address"));
	json_t *finding;

	if (!first_gpu(devices))
		return;
	if (variable(plan, "GGML_DISABLE_VULKAN")) {
		fix(fail(out, "GGML_DISABLE_VULKAN is set, which turns the backend off"), "",
		    "drop it from the image and --env");
		return;
	}
	if (!entry)
		finding = fail(out, VISIBLE "=%s leaves the engine no device", visible);
	else if (j_is(entry, "type", "cpu"))
		finding = fail(out, "the engine's device 0 is a software renderer, \"%s\"", name);
	else if (!address)
		finding = unknown(
			out,
			"the engine's device 0 is \"%s\", whose driver does not report its PCI address",
			name);
	else if (!streq(address, device_id(plan->device)))
		finding = fail(out, "the engine's device 0 is %s, \"%s\", not %s", address, name,
			       device_id(plan->device));
	else
		finding =
			pass(out, "the engine's device 0 is %s, \"%s\" with %s; heaps %s", address,
			     name, j_show(entry, "driver_version"), describe_heaps(entry));
	if (j_is(finding, "status", "fail"))
		fix(finding, "", "%s",
		    visible ?
			    "drop " VISIBLE " from the image and --env" :
			    "keep the other GPU out of the container: make sure that no mount, CDI spec or containers.conf passes it in");
	j_set(evidence(finding), "entry", (json_t *)entry);
}

const struct rule image_vulkan_rules[] = {
	{ "image.probe-vulkan", &question_code, 0, { .plan = judge_vulkan } },
	{ "image.probe-device", &question_device, 0, { .plan = judge_device } },
	{},
};
