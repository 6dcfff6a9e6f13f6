#include "rules/container/gpu-request.h"

#include <inttypes.h>

#include "lib/number.h"
#include "rules/container/cdi.h"

#define GPUS_MAX 64
#define AMD_REQUESTS_SINCE version_threshold("docker_amd_requests")
#define AMD_REQUESTS_BY_CDI_SINCE version_threshold("docker_amd_requests_by_cdi")
#define RUNTIME_USES_CDI_SINCE version_threshold("nvidia_runtime_uses_cdi")

enum {
	NVIDIA,
	AMD,
};

static const struct toolkit toolkits[] = {
	[NVIDIA] = { "nvidia", "NVIDIA", CDI_NVIDIA, "NVIDIA_VISIBLE_DEVICES" },
	[AMD] = { "amd", "AMD", "amd.com/gpu", "AMD_VISIBLE_DEVICES" },
};

static const struct toolkit *toolkit_named(const char *name)
{
	FOREACH_ROW(toolkit, toolkits)
		if (streq(toolkit->name, name))
			return toolkit;
	return NULL;
}

/* Adds the mapping for one requested GPU. Podman treats every request as an NVIDIA CDI name. */
static void add_one(struct container *container, const char *option, struct setting setting,
		    const struct gpu_request *request, const char *id)
{
	const struct toolkit *toolkit = toolkit_named(request->driver) ?: &toolkits[NVIDIA];
	bool named = is_cdi_name(id);
	struct device_mapping *mapping = container_add_mapping(
		container, option, setting,
		named || !id ? pool_string(id) : text("%s=%s", toolkit->cdi_kind, id));

	mapping->cdi = id && (named || !container->runtime->daemon);
	mapping->gpu = mapping->cdi ? NULL : pool_string(id);
	mapping->driver = request->driver;
	mapping->capabilities = request->capabilities;
	mapping->dropped = request->dropped;
}

void container_add_request(struct container *container, struct setting setting,
			   struct gpu_request request)
{
	J_FOREACH_STR(id, request.ids)
		add_one(container, streq(request.driver, "cdi") ? "device" : "gpus", setting,
			&request, id);
	if (json_array_size(request.ids) > 0)
		return;
	if (request.count < 1)
		add_one(container, "gpus", setting, &request, "all");
	for (int64_t i = 0; i < min64(request.count, GPUS_MAX); i++)
		add_one(container, "gpus", setting, &request, text("%" PRId64, i));
}

/* Splits one line of CSV into a new array of fields. */
static json_t *csv_fields(const char *line)
{
	json_t *fields = json_array();

	while (*line) {
		bool quoted = *line == '"';
		size_t n = strcspn(line += quoted, quoted ? "\"" : ",");

		j_add_str(fields, text("%.*s", (int)n, line));
		line += n + strspn(line + n, "\"");
		line += *line == ',';
	}
	return fields;
}

static struct gpu_request parse_gpus(const char *value)
{
	json_auto_t *fields = csv_fields(value);
	struct gpu_request request = { .count = UNKNOWN };
	const char *count = NULL;

	J_FOREACH_STR(field, fields)
		if (startswith(field, "device="))
			request.ids = pool_json(j_split(startswith(field, "device="), ","));
		else if (startswith(field, "driver="))
			request.driver = pool_string(startswith(field, "driver="));
		else if (startswith(field, "capabilities="))
			request.capabilities = pool_string(startswith(field, "capabilities="));
		else if (!startswith(field, "options="))
			count = either(startswith(field, "count="), field);
	request.count = parse_number(count, 10);
	if (count && request.ids)
		request.dropped =
			"Docker reads the text after the comma as a GPU count, and rejects a count together with device IDs";
	else if (count && request.count < 0 && !streq(count, "all"))
		request.dropped = "Docker accepts only \"all\", a count or device=ID for --gpus";
	else if (request.count == 0)
		request.dropped = "it asks for 0 GPUs";
	return request;
}

void container_add_gpus(struct container *container, struct setting gpus)
{
	if (!container->runtime->daemon)
		add_one(container, "gpus", gpus, &(struct gpu_request){ 0 }, setting_text(&gpus));
	else if (gpus.value)
		container_add_request(container, gpus, parse_gpus(gpus.value));
	else
		add_one(container, "gpus", gpus, &(struct gpu_request){ 0 }, NULL);
}

const struct toolkit *toolkit_running(const struct container *container, const struct host *host)
{
	if (!host->runtime->daemon)
		return NULL;
	return toolkit_named(either(setting_text(&container->oci_runtime),
				    j_str(host_runtime_facts(host), "default_runtime")));
}

/* With CDI on, a new enough Docker registers AMD's driver even without AMD's runtime. */
static bool amd_driver_uses_cdi(const struct host *host)
{
	return version_at_least(host_runtime_version(host), AMD_REQUESTS_BY_CDI_SINCE) &&
	       j_count(host_runtime_facts(host), "cdi_directories") > 0;
}

static bool amd_driver_finds_gpus(const struct host *host)
{
	return (j_true(host->census, "toolkit.amd.installed") &&
		version_at_least(host_runtime_version(host), AMD_REQUESTS_SINCE)) ||
	       (amd_driver_uses_cdi(host) && cdi_entry(host, "amd.com/gpu=all"));
}

/* Returns why Docker refuses a request that names the driver amd, or NULL if it may serve it. */
static const char *amd_driver_obstacle(const struct host *host)
{
	const char *version = host_runtime_version(host);

	if (j_true(host->census, "toolkit.nvidia.installed"))
		return "Docker has no \"amd\" device driver while NVIDIA's container toolkit is installed";
	if (version_below(version, AMD_REQUESTS_SINCE))
		return text("the \"amd\" device driver needs Docker %s, and this is %s",
			    AMD_REQUESTS_SINCE, version);
	if (version && j_false(host->census, "toolkit.amd.installed") &&
	    !amd_driver_finds_gpus(host))
		return text(
			"the \"amd\" device driver needs AMD's container toolkit, or Docker %s with a CDI spec for amd.com/gpu",
			AMD_REQUESTS_BY_CDI_SINCE);
	return NULL;
}

static void drop_refused_requests(struct container *container, const struct host *host)
{
	FOREACH_ITEM(mapping, container->devices)
		if (host->runtime->daemon && mapping->gpu && !mapping->dropped &&
		    streq(mapping->option, "gpus") && streq(mapping->driver, toolkits[AMD].name))
			mapping->dropped = amd_driver_obstacle(host);
}

const char *request_refusal(const struct container *container, const struct host *host)
{
	bool names_driver = false;

	FOREACH_ITEM(mapping, container->devices)
		names_driver |= mapping->gpu && mapping->driver;
	return !names_driver && amd_driver_uses_cdi(host) ?
		       "failed to discover GPU vendor from CDI" :
		       "could not select device driver";
}

void container_add_runtime_request(struct container *container, const struct host *host)
{
	drop_refused_requests(container, host);

	const struct toolkit *toolkit = toolkit_running(container, host);
	const struct variable *variable =
		toolkit ? container_variable(container, toolkit->variable) : NULL;

	/* Docker overwrites the environment variable if the container also has a GPU request. */
	FOREACH_ITEM(mapping, container->devices)
		if (mapping->gpu && !mapping->dropped)
			return;
	if (!variable)
		return;

	json_auto_t *ids = j_split(variable->value, ",");
	struct setting setting = { variable->value, variable->value, variable->origin };
	struct gpu_request request = { toolkit->name };

	if (json_array_size(ids) == 0 || in_words("none void", variable->value)) {
		request.dropped = "that value selects no GPU";
		add_one(container, "runtime", setting, &request, "all");
		return;
	}
	J_FOREACH_STR(id, ids)
		add_one(container, "runtime", setting, &request, id);
}

const json_t *toolkit_facts(const struct toolkit *toolkit, const struct host *host)
{
	return json_object_get(j_get(host->census, "toolkit"), toolkit->name);
}

const struct toolkit *toolkit_serving(const struct device_mapping *request, const struct host *host)
{
	bool only_amd =
		!j_true(host->census, "toolkit.nvidia.installed") && amd_driver_finds_gpus(host);

	return toolkit_named(request->driver) ?: &toolkits[only_amd ? AMD : NVIDIA];
}

static bool runtime_uses_cdi(const struct host *host)
{
	return version_at_least(j_str(host->census, "toolkit.nvidia.version"),
				RUNTIME_USES_CDI_SINCE);
}

bool request_goes_by_hook(const struct container *container, const struct host *host)
{
	return toolkit_running(container, host) != &toolkits[NVIDIA] || !runtime_uses_cdi(host);
}

enum nvidia_way nvidia_way(const struct host *host, const json_t *device, bool vulkan)
{
	const json_t *docker = host_runtime_facts(host);

	if (!host->runtime->daemon)
		return NVIDIA_BY_CDI;
	if (j_is(docker, "edition", "desktop"))
		return NVIDIA_BY_HOOK;
	if (j_is(docker, "edition", "snap"))
		return NVIDIA_BY_RUNTIME;
	if (j_count(docker, "cdi_directories") > 0 && cdi_entry(host, cdi_name(host, device)) &&
	    !cdi_spec_is_too_new(host, cdi_spec_of(host, cdi_name(host, device))))
		return NVIDIA_BY_CDI;
	/* NVIDIA's hook alone does not supply the Vulkan driver. */
	if (vulkan || (j_has(j_get(docker, "runtimes"), "nvidia") && runtime_uses_cdi(host)))
		return NVIDIA_BY_RUNTIME;
	return NVIDIA_BY_HOOK;
}

bool nvidia_way_needs_nodes(const struct host *host, const json_t *device, enum nvidia_way way)
{
	if (way == NVIDIA_BY_CDI || (way == NVIDIA_BY_RUNTIME && runtime_uses_cdi(host)))
		return false;
	/* A rootless container is not restricted by a device cgroup. */
	if (host->user || !device_node(device, "nvidia"))
		return false;
	return j_true(host->census, "toolkit.nvidia.no_cgroups") ||
	       j_is(host_runtime_facts(host), "cgroup_driver", "systemd");
}

/* NVIDIA and AMD both number their GPUs by PCI address, which is also the order of the census. */
static int64_t index_of(const json_t *census, const json_t *device)
{
	int64_t index = 0;

	J_FOREACH(other, census_devices(census)) {
		if (other == device)
			break;
		index += j_is(other, "driver", j_str(device, "driver"));
	}
	return index;
}

const char *request_id(const json_t *census, const json_t *device)
{
	if (driver_of(device)->cdi_all_only)
		return "all";
	return either(j_str(device, "uuid"), text("%" PRId64, index_of(census, device)));
}

bool request_selects(const json_t *census, const char *id, const json_t *device)
{
	/* "0:1" is a MIG instance of GPU 0. */
	if (in_globs("[0-9]*", id))
		return leading_number(id) == index_of(census, device);
	return streq(id, "all") || !j_get(device, "uuid") || device_mig_instance(device, id) ||
	       startswith(lower_case(j_str(device, "uuid")), lower_case(id));
}
