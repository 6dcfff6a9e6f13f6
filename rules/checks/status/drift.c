/*
 * Checks that a running service still matches its files, and that the devices and NVIDIA libraries
 * it started with have not changed.
 */
#include "rules/checks/status/shared.h"
#include "rules/container/port.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"

static bool has_same_image(const struct container *file, const struct container *running)
{
	const char *image = file->image.value;

	return !image || !contains(image, "/") ||
	       (is_same_repository(image, running->image.value) &&
		streq(image_tag(image), image_tag(running->image.value)));
}

/* Compares from the end, because the running command may start with the image's own arguments. */
static bool has_same_command(const struct container *file, const struct container *running)
{
	if (file->command.n > running->command.n)
		return false;
	for (size_t i = 1; i <= file->command.n; i++) {
		const char *word = file->command.items[file->command.n - i]->value;

		if (word && !streq(word, running->command.items[running->command.n - i]->value))
			return false;
	}
	return true;
}

static bool has_mount(const struct container *running, const struct mount *mount)
{
	FOREACH_ITEM(other, running->mounts)
		if (streq(other->target, mount->target) &&
		    streq(other->host_path, mount->host_path))
			return true;
	return false;
}

static bool has_device(const struct container *running, const struct device_mapping *mapping)
{
	FOREACH_ITEM(other, running->devices)
		if (streq(other->source, mapping->source))
			return true;
	return false;
}

static bool has_port(const struct container *running, const struct port *port)
{
	FOREACH_ITEM(other, running->ports)
		if (other->host_port == port->host_port &&
		    other->container_port == port->container_port &&
		    streq(either(other->address, "0.0.0.0"), either(port->address, "0.0.0.0")))
			return true;
	return false;
}

/*
 * Returns a new array that names each setting in which the running container differs from its file.
 * Environment variables are listed by name only, because their values may be secrets.
 */
static json_t *differences(const struct container *file, const struct container *running)
{
	json_t *parts = json_array();

	j_add_str(parts, has_same_image(file, running) ? NULL : "the image");
	j_add_str(parts, has_same_command(file, running) ? NULL : "the command");
	FOREACH_ITEM(variable, file->variables) {
		const struct variable *other = container_variable(running, variable->name);

		if (variable->value && container_variable(file, variable->name) == variable &&
		    !(other && streq(other->value, variable->value)))
			j_add_once(parts, variable->name);
	}
	FOREACH_ITEM(mount, file->mounts)
		if (mount->host_path && mount->target && !mount->beside_file &&
		    !has_mount(running, mount))
			j_add_once(parts, text("the mount at %s", mount->target));
	FOREACH_ITEM(mapping, file->devices)
		if (mapping->source && !mapping->optional && !mapping->dropped &&
		    !mapping->all_of_dev && !has_device(running, mapping))
			j_add_once(parts, text("the device %s", mapping->source));
	FOREACH_ITEM(port, file->ports)
		if (port->host_port > 0 && !has_port(running, port))
			j_add_once(parts, text("the port %s", port_text(port)));
	return parts;
}

static void drifted(const struct service *service, json_t *finding)
{
	fix_restart(fix(finding, "", "restart the service"), service);
}

static void judge_files(const struct service *service, struct findings *out)
{
	const json_t *changed = service->instance.changed;
	json_auto_t *parts = service->instance.settings ? differences(service->binding->container,
								      service->instance.settings) :
							  NULL;

	out->file = j_at(changed, 0);
	if (json_array_size(changed) == 0)
		return;
	if (json_array_size(parts) > 0)
		drifted(service,
			fail(out,
			     "the running service no longer matches this file; they differ in %s",
			     j_join(parts, ", ")));
	else
		drifted(service,
			warn(out, "the file has been changed since %s started", service->name));
}

static void judge_drift(const struct service *service, struct findings *out)
{
	const char *loaded = j_str(service->instance.holdings, "libcuda"),
		   *installed = j_str(service->census, "nvidia.library_version");

	if (!service->instance.observed || !service_runs(service))
		return;
	judge_files(service, out);
	out->file = NULL;
	J_FOREACH_STR(path, service->instance.replaced)
		drifted(service,
			fail(out, "%s has been replaced since %s started", path, service->name));
	J_FOREACH_STR(node, j_get(service->instance.holdings, "gone_nodes"))
		drifted(service,
			fail(out, "%s still has %s open, but that device has been removed or reset",
			     service->name, node));
	if (loaded && installed && !streq(loaded, installed))
		fix(fail(out,
			 "%s still uses version %s of the NVIDIA libraries, but the host now has %s",
			 service->name, loaded, installed),
		    "root reboot", "reboot, to load the new kernel module and restart the service");
}

const struct rule drift_rules[] = {
	{ "unit.drift", &question_starts, RULE_LIVE, { .service = judge_drift } },
	{},
};
