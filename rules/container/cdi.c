#include "rules/container/cdi.h"

#include "lib/census/cdi.h"
#include "lib/number.h"
#include "lib/pool.h"

#define GIDS_SPEC_VERSION "0.7"

bool is_cdi_name(const char *s)
{
	return in_globs("[!/]*/*=*", s);
}

const json_t *cdi_specs(const struct host *host)
{
	return j_get(host->census, host->runtime->cdi_specs);
}

const json_t *cdi_directories(const struct host *host)
{
	return j_get(host_runtime_facts(host), "cdi_directories") ?:
		       pool_json(j_split(CDI_DIRECTORIES, " "));
}

const char *cdi_directories_text(const struct host *host)
{
	const json_t *directories = cdi_directories(host);

	return json_array_size(directories) ?
		       j_join(directories, " or ") :
		       text("any CDI spec directory (%s has none configured)",
			    host->runtime->title);
}

bool cdi_spec_is_too_new(const struct host *host, const json_t *spec)
{
	return version_below(host_runtime_version(host), host->runtime->cdi_gids_since) &&
	       (version_at_least(j_str(spec, "version"), GIDS_SPEC_VERSION) ||
		j_true(spec, "additional_gids"));
}

/*
 * A later CDI spec normally wins. But the runtime skips a spec whose version is too new for it, and
 * then an earlier, readable spec wins.
 */
static const json_t *preferred_spec(const struct host *host, const json_t *earlier,
				    const json_t *later)
{
	if (earlier && !cdi_spec_is_too_new(host, earlier) && cdi_spec_is_too_new(host, later))
		return earlier;
	return later;
}

const json_t *cdi_spec(const struct host *host, const char *kind)
{
	const json_t *best = NULL;

	J_FOREACH(spec, cdi_specs(host))
		if (j_is(spec, "kind", kind))
			best = preferred_spec(host, best, spec);
	return best;
}

static const json_t *entry_in(const json_t *spec, const char *name)
{
	return j_find(j_get(spec, "devices"), "name",
		      startswith(name, text("%s=", j_show(spec, "kind"))));
}

const json_t *cdi_spec_of(const struct host *host, const char *name)
{
	const json_t *best = NULL;

	J_FOREACH(spec, cdi_specs(host))
		if (entry_in(spec, name))
			best = preferred_spec(host, best, spec);
	return best;
}

struct cdi_conflict cdi_conflict(const struct host *host, const char *name)
{
	const char *previous = NULL;

	/* Specs from the same directory are adjacent in the list. */
	J_FOREACH(spec, cdi_specs(host)) {
		const char *path = j_show(spec, "path");

		if (!entry_in(spec, name) || cdi_spec_is_too_new(host, spec))
			continue;
		if (previous && !streq(previous, path) &&
		    streq(path_parent(previous), path_parent(path)))
			return (struct cdi_conflict){ previous, path };
		previous = path;
	}
	return (struct cdi_conflict){ 0 };
}

const json_t *cdi_entry(const struct host *host, const char *name)
{
	return entry_in(cdi_spec_of(host, name), name);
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
 * Returns the device of a CDI entry. For NVIDIA only /dev/nvidiaN counts, because the DRM nodes may
 * have been renumbered since the spec was written.
 */
static const json_t *entry_device(const json_t *census, const json_t *entry)
{
	json_auto_t *own = json_array();

	J_FOREACH_STR(path, j_get(entry, "nodes"))
		if (in_globs("/dev/nvidia[0-9]*", path))
			j_add_str(own, path);
	return sole_device(census, json_array_size(own) ? own : j_get(entry, "nodes"));
}

const char *cdi_name(const struct host *host, const json_t *device)
{
	const char *by_uuid =
		j_str(device, "uuid") ? text(CDI_NVIDIA "=%s", j_str(device, "uuid")) : NULL;
	const json_t *entries = j_get(cdi_spec(host, CDI_NVIDIA), "devices");
	const char *by_node = NULL;
	size_t gpus = 0;

	if (cdi_entry(host, by_uuid))
		return by_uuid;
	J_FOREACH(entry, entries) {
		/* A spec that names GPUs by UUID, but not this one, is stale. */
		if (by_uuid && startswith(j_str(entry, "name"), "GPU-"))
			return by_uuid;
		if (!by_node && entry_device(host->census, entry) == device)
			by_node = text(CDI_NVIDIA "=%s", j_show(entry, "name"));
	}
	J_FOREACH(other, census_devices(host->census))
		gpus += is_nvidia(other);
	if (by_node || by_uuid)
		return either(by_node, by_uuid);
	return gpus == 1 ? CDI_NVIDIA "=all" : NULL;
}

const json_t *device_passed_as(const struct host *host, const char *passed)
{
	json_auto_t *path = json_pack("[o]", j_string(passed));

	return startswith(passed, "/") ? sole_device(host->census, path) :
					 entry_device(host->census, cdi_entry(host, passed));
}
