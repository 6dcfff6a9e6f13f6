#include "probes/probe.h"

#include <errno.h>
#include <time.h>

#include "lib/child.h"
#include "lib/file.h"
#include "lib/number.h"

static void deployments_finish(json_t *census, const struct probe_options *options)
{
	if (options->list_deployments)
		options->list_deployments(census, options);
}

static const struct probe deployments_probe = { "deployments", NULL, deployments_finish };

static const struct probe *const probes[] = {
	/* These only read files, so they wake no device. */
	&bus_probe,
	&amdgpu_probe,
	&nvidia_probe,
	&xdna_probe,
	&hexagon_probe,
	&npu_probe,
	/* These start child processes. The slowest comes first. */
	&vulkan_probe,
	&nvml_probe,
	&docker_probe,
	&podman_probe,
	&toolkit_probe,
	&xrt_probe,
	&drm_probe,
	&xdna_ioctl_probe,
	/* The probes below run while the child processes above are still working. */
	&host_probe,
	&modules_probe,
	&service_probe,
	&cdi_probe,
	&tenants_probe,
	&deployments_probe,
	&locks_probe,
	&validate_probe,
};

static struct {
	const json_t *census;
	const struct probe_options *options;
	json_t *status; /* status object of the probe that is running */
	bool resolved;
	const json_t *named;
} run;

static const json_t *named_device(void)
{
	if (!run.resolved && run.options->device) {
		json_auto_t *matches = census_select(run.census, run.options->device);

		run.named = json_array_size(matches) == 1 ? json_array_get(matches, 0) : NULL;
	}
	run.resolved = true;
	return run.named;
}

bool probe_wants(const json_t *device)
{
	return !run.options->focus || !named_device() || device == named_device();
}

bool probe_may_open(const json_t *device)
{
	return !device_asleep(device) || run.options->wake || device == named_device();
}

bool probe_wants_docker(void)
{
	return run.options->docker == DOCKER_NEEDED ||
	       (run.options->docker == DOCKER_WITHOUT_PODMAN && !find_in_path("podman"));
}

static void set_status(const char *status, const char *reason)
{
	if (j_is(run.status, "status", "failed") || j_is(run.status, "status", "timeout"))
		return;
	j_set_str(run.status, "status", status);
	j_set_str(run.status, "reason", reason);
}

void probe_skipped(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	set_status("skipped", vtext(format, ap));
	va_end(ap);
}

void probe_failed(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	set_status("failed", vtext(format, ap));
	va_end(ap);
}

void probe_child_failed(const struct child *child, const char *problem)
{
	set_status(child->end == CHILD_TIMEOUT ? "timeout" : "failed",
		   text("%s %s", child->spec.label, problem));
}

json_t *probe_result(struct child *child)
{
	const char *problem = NULL;
	json_t *result = child ? child_json(child, &problem) : NULL;

	if (problem)
		probe_child_failed(child, problem);
	return result;
}

static char *read_attribute(const char *path)
{
	char *content = read_file(path, TEXT_FILE_MAX);
	int error = errno;

	if (content)
		return strip(pool(content));
	switch (error) {
	case ENOENT:
	case ENOTDIR:
	case ESRCH:
	/* Drivers return these four errors for a value that is unavailable or unsupported. */
	case EBUSY:
	case EPERM:
	case EOPNOTSUPP:
	case ENODATA:
		break;
	default:
		probe_failed("%s: %s", path, read_error(error, TEXT_FILE_MAX));
	}
	errno = error;
	return NULL;
}

char *probe_read(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	const char *path = vtext(format, ap);
	va_end(ap);
	return read_attribute(path);
}

int64_t probe_read_int(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	const char *path = vtext(format, ap);
	va_end(ap);

	const char *content = read_attribute(path);
	int64_t n = parse_number(content, startswith(content, "0x") ? 16 : 10);
	if (content && n < 0)
		probe_failed("%s: not a number", path);
	return n;
}

static void check_skips(const json_t *skip)
{
	json_auto_t *names = json_array();

	FOREACH_ROW(probe, probes)
		if (*probe != &bus_probe)
			j_add_str(names, (*probe)->name);
	J_FOREACH_STR(name, skip)
		if (!j_has(names, name))
			die("cannot skip \"%s\"; the probes are %s", name, j_join(names, ", "));
}

json_t *census_collect(const struct probe_options *options)
{
	json_t *census = json_pack("{si ss sI}", "schema_version", SCHEMA_VERSION, "tool_version",
				   VERSION, "time", (json_int_t)time(NULL));
	json_t *statuses = json_array();

	check_skips(options->skip);
	/* Create "host" now so that it comes first in the JSON. A later probe fills it in. */
	j_object(census, "host");
	run = (__typeof__(run)){ .census = census, .options = options };
	FOREACH_ROW(probe, probes) {
		run.status = j_add_object(statuses);
		j_set_str(run.status, "name", (*probe)->name);
		set_status("ok", NULL);
		if (j_has(options->skip, (*probe)->name))
			probe_skipped("excluded from this run");
		else if ((*probe)->start)
			(*probe)->start(census, options);
	}
	if (options->while_waiting)
		options->while_waiting();
	FOREACH_ROW(probe, probes) {
		run.status = json_array_get(statuses, (size_t)(probe - probes));
		if ((*probe)->finish && !j_has(options->skip, (*probe)->name))
			(*probe)->finish(census, options);
	}
	run.status = NULL;
	J_FOREACH(device, census_devices(census))
		if (!j_get(device, "name"))
			j_set_str(device, "name", device_generic_name(device));
	census_mark_ambiguous_names(census);
	json_object_set_new(census, "probes", statuses);
	return census;
}
