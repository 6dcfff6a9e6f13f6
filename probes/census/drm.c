/*
 * Queries each render node that is not suspended for its DRM driver name, which can differ from the
 * name in sysfs. Also queries Intel cards for their VRAM, which sysfs does not show.
 */
#include <fcntl.h>
#include <xf86drm.h>

#include "lib/child.h"
#include "probes/probe.h"
#include "probes/vendor/intel.h"

static struct child *child;

static const char *node_to_query(const json_t *device)
{
	/* Opening NVIDIA's render node initializes the whole GPU, and NVML covers it anyway. */
	if (j_is(device, "driver", "nvidia") || !probe_wants(device) || !probe_may_open(device))
		return NULL;
	return j_str(device_node(device, "render"), "path");
}

static json_t *query(const void *census)
{
	json_t *result = json_object();

	J_FOREACH(device, census_devices(census)) {
		const char *path = node_to_query(device);
		_cleanup_close_ int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
		drmVersionPtr v = fd < 0 ? NULL : drmGetVersion(fd);

		if (!v)
			continue;

		json_t *answer = j_object(result, device_id(device)),
		       *drm = j_object(answer, "drm");

		if (j_false(device, "integrated"))
			intel_read_vram(answer, fd, v->name);
		j_set_str(drm, "name", v->name);
		j_set_str(drm, "version",
			  text("%d.%d.%d", v->version_major, v->version_minor,
			       v->version_patchlevel));
		drmFreeVersion(v);
	}
	return result;
}

static void drm_start(json_t *census, const struct probe_options *options)
{
	child = NULL;
	J_FOREACH(device, census_devices(census))
		if (!child && node_to_query(device))
			child = child_start(&(struct child_spec){ .label = "the DRM driver",
								  .timeout = options->timeout,
								  .function = query,
								  .argument = census });
	if (!child)
		probe_skipped("no render node to query");
}

static void drm_finish(json_t *census, const struct probe_options *options)
{
	json_auto_t *result = probe_result(child);

	J_FOREACH(device, census_devices(census))
		json_object_update_recursive(device, json_object_get(result, device_id(device)));
}

const struct probe drm_probe = { "drm", drm_start, drm_finish };
