#include "rules/container/cdi.h"

const json_t *cdi_spec(const json_t *census, const char *kind)
{
	const json_t *last = NULL;

	J_FOREACH(spec, j_get(census, "cdi"))
		if (j_is(spec, "kind", kind))
			last = spec;
	return last;
}

static const json_t *entry_in(const json_t *spec, const char *name)
{
	return j_find(j_get(spec, "devices"), "name",
		      startswith(name, text("%s=", j_show(spec, "kind"))));
}

const json_t *cdi_spec_of(const json_t *census, const char *name)
{
	const json_t *last = NULL;

	J_FOREACH(spec, j_get(census, "cdi"))
		if (entry_in(spec, name))
			last = spec;
	return last;
}

const json_t *cdi_entry(const json_t *census, const char *name)
{
	return entry_in(cdi_spec_of(census, name), name);
}

static const json_t *sole_device(const json_t *census, const json_t *paths)
{
	const json_t *sole = NULL;

	J_FOREACH(device, census_devices(census))
		J_FOREACH_STR(path, paths) {
			const json_t *node = device_node_at(device, path);

			if (!node || node_type_of(node)->role == NODE_SHARED)
				continue;
			if (sole && sole != device)
				return NULL;
			sole = device;
		}
	return sole;
}

/*
 * The DRM nodes in NVIDIA's entries go stale when they are renumbered, but do not choose
 * the GPU.
 */
static const json_t *entry_device(const json_t *census, const json_t *entry)
{
	json_auto_t *own = json_array();

	J_FOREACH_STR(path, j_get(entry, "nodes"))
		if (in_globs("/dev/nvidia[0-9]*", path))
			j_add_str(own, path);
	return sole_device(census, json_array_size(own) ? own : j_get(entry, "nodes"));
}

const char *cdi_name(const json_t *census, const json_t *device)
{
	const char *by_uuid =
		j_str(device, "uuid") ? text(CDI_NVIDIA "=%s", j_str(device, "uuid")) : NULL;
	const json_t *entries = j_get(cdi_spec(census, CDI_NVIDIA), "devices");
	const char *by_node = NULL;
	size_t gpus = 0;

	if (cdi_entry(census, by_uuid))
		return by_uuid;
	J_FOREACH(entry, entries) {
		/* A spec that names GPUs by UUID, but not this one, is stale. */
		if (by_uuid && startswith(j_str(entry, "name"), "GPU-"))
			return by_uuid;
		if (!by_node && entry_device(census, entry) == device)
			by_node = text(CDI_NVIDIA "=%s", j_show(entry, "name"));
	}
	J_FOREACH(other, census_devices(census))
		gpus += is_nvidia(other);
	return either(either(by_node, by_uuid), gpus == 1 ? CDI_NVIDIA "=all" : NULL);
}

const json_t *device_passed_as(const json_t *census, const char *passed)
{
	json_auto_t *path = json_pack("[o]", j_string(passed));

	return startswith(passed, "/") ? sole_device(census, path) :
					 entry_device(census, cdi_entry(census, passed));
}
