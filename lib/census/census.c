#include "lib/census/census.h"

#include <strings.h>

#include "lib/census/hardware.h"
#include "lib/file.h"
#include "lib/number.h"

json_t *census_devices(const json_t *census)
{
	return j_get(census, "devices");
}

json_t *census_probe(const json_t *census, const char *name)
{
	return j_find(j_get(census, "probes"), "name", name);
}

const char *pci_address(const char *s)
{
	json_auto_t *fields = j_split(s, ":.");
	size_t n = json_array_size(fields);
	int64_t part[4] = { 0 };

	if (n < 3 || n > 4 || !contains(s, ":") || !contains(strrchr(s, ':'), "."))
		return NULL;
	for (size_t i = 0; i < n; i++) {
		part[4 - n + i] = parse_number(j_at(fields, i), 16);
		if (part[4 - n + i] < 0 || part[4 - n + i] > UINT32_MAX)
			return NULL;
	}
	return text("%04x:%02x:%02x.%x", (unsigned)part[0], (unsigned)part[1], (unsigned)part[2],
		    (unsigned)part[3]);
}

static bool device_matches(const json_t *device, const char *selector)
{
	static const char *const keys[] = { "id", "driver", "vendor", "arch", "kind", "uuid" };
	bool gpu = j_is(device, "kind", "gpu");

	if (strcasecmp(selector, "igpu") == 0)
		return gpu && j_true(device, "integrated");
	if (strcasecmp(selector, "dgpu") == 0)
		return gpu && j_false(device, "integrated");
	if (j_get(device, "npu.core") &&
	    strcasecmp(selector, text("HTP%s", j_show(device, "npu.core"))) == 0)
		return true;
	FOREACH_ROW(key, keys)
		if (strcasecmp(either(j_str(device, *key), ""), selector) == 0)
			return true;
	J_FOREACH(node, j_get(device, "nodes"))
		if (streq(path_name(j_str(node, "path")), selector))
			return true;
	return device_node_at(device, selector) || device_mig_instance(device, selector);
}

static const char *squeezed(const char *s)
{
	json_auto_t *words = j_split(lower_case(s), " -_/[]()");

	return j_join(words, "");
}

/*
 * True if the selector matches the device's product name, as "3090", "rtx 3090" or "radeon" do.
 * Brand names are matched by vendor too, because the PCI database may list only the chip's name.
 */
static bool device_is_called(const json_t *device, const char *selector)
{
	const char *name = either(j_str(device, "name"), ""), *wanted = squeezed(selector);
	json_auto_t *words = j_split(lower_case(name), " -_/[]()");

	if (j_is(device, "kind", "gpu") &&
	    ((streq(wanted, "radeon") && j_is(device, "vendor", "amd")) ||
	     (streq(wanted, "arc") && j_is(device, "vendor", "intel") &&
	      j_false(device, "integrated"))))
		return true;
	return j_has(words, wanted) ||
	       (strlen(wanted) > 3 && !contains(selector, ":") && contains(squeezed(name), wanted));
}

json_t *census_select(const json_t *census, const char *selector)
{
	json_t *matches = json_array();

	selector = either(pci_address(selector), selector);
	J_FOREACH(device, census_devices(census))
		if (device_matches(device, selector))
			json_array_append(matches, device);
	if (json_array_size(matches) > 0)
		return matches;
	J_FOREACH(device, census_devices(census))
		if (device_is_called(device, selector))
			json_array_append(matches, device);
	return matches;
}

json_t *census_named(const json_t *census, const char *selector)
{
	json_auto_t *matches = selector ? census_select(census, selector) : NULL;

	return json_array_size(matches) == 1 ? json_array_get(matches, 0) : NULL;
}

const char *device_id(const json_t *device)
{
	return j_str(device, "id");
}

void census_mark_ambiguous_names(json_t *census)
{
	json_auto_t *first_by_name = json_object();

	J_FOREACH(device, census_devices(census)) {
		json_t *first = json_object_get(first_by_name, j_show(device, "name"));

		if (first) {
			j_set_bool(first, "ambiguous_name", true);
			j_set_bool(device, "ambiguous_name", true);
		} else {
			j_set(first_by_name, j_show(device, "name"), device);
		}
	}
}

const char *device_label(const json_t *device)
{
	if (!j_get(device, "name") || j_true(device, "ambiguous_name"))
		return text("%s at %s", j_str(device, "name") ?: device_generic_name(device),
			    j_show(device, "id"));
	return j_str(device, "name");
}

const char *device_full_label(const json_t *device)
{
	return text("%s (%s, %s)", j_show(device, "id"),
		    j_str(device, "name") ?: device_generic_name(device),
		    either(j_str(device, "driver"), "no driver"));
}

const char *device_labels(const json_t *devices)
{
	json_auto_t *labels = json_array();

	J_FOREACH(device, devices)
		j_add_str(labels, device_full_label(device));
	return json_array_size(labels) ? j_join(labels, ", ") : "no GPU or NPU";
}

bool device_asleep(const json_t *device)
{
	return j_is(device, "power_state", "suspended");
}

json_t *device_node(const json_t *device, const char *type)
{
	return j_find(j_get(device, "nodes"), "type", type);
}

json_t *device_node_at(const json_t *device, const char *path)
{
	J_FOREACH(node, j_get(device, "nodes"))
		if (j_is(node, "path", path) || j_has(j_get(node, "links"), path) ||
		    j_has(j_get(node, "copies"), path))
			return node;
	return NULL;
}

json_t *device_vulkan(const json_t *device)
{
	const struct driver *driver = driver_by_name(j_str(device, "driver"));

	J_FOREACH(entry, j_get(device, "vulkan"))
		if (driver && in_globs(driver->manifests, path_name(j_str(entry, "manifest"))))
			return entry;
	return json_array_get(j_get(device, "vulkan"), 0);
}

json_t *device_mig_instance(const json_t *device, const char *uuid)
{
	J_FOREACH(instance, j_get(device, "mig.instances"))
		if (uuid && strcasecmp(j_show(instance, "uuid"), uuid) == 0)
			return instance;
	return NULL;
}

bool is_xdna(const json_t *device)
{
	return j_is(device, "kind", "npu") && j_is(device, "vendor", "amd");
}

bool is_nvidia(const json_t *device)
{
	return streq(device_cdi_kind(device), "nvidia.com/gpu");
}
