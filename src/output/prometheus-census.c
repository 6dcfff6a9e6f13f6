/* Prints a census as Prometheus metrics. */
#include "lib/census/census.h"
#include "lib/number.h"
#include "rules/plan/plan.h"
#include "src/output/prometheus.h"

static void put_host(json_t *m, const json_t *census)
{
	static const struct family info = { "host_info", "Versions on this host; always 1." };
	static const struct family success = { "probe_success", "Whether the probe succeeded." };
	static const struct plain_metric rows[] = {
		{ "time", { "census_timestamp_seconds", "When the census was taken." } },
		{ "host.memory.total_bytes",
		  { "host_memory_size_bytes", "Total RAM of the host." } },
		{ "host.memory.available_bytes",
		  { "host_memory_available_bytes", "RAM that is available without swapping." } },
		{ "host.ttm.limit_bytes",
		  { "host_ttm_limit_bytes", "The kernel's limit on RAM that GPUs may hold." } },
		{ "tenants.complete",
		  { "tenants_complete",
		    "Whether the open files of every process could be seen." } },
		{},
	};

	metric_set(m, &info,
		   LABELS("version", j_str(census, "tool_version"), "kernel",
			  j_str(census, "host.kernel"), "podman", j_str(census, "podman.version")),
		   1);
	metric_set_all(m, rows, census, "");
	J_FOREACH(probe, j_get(census, "probes"))
		if (in_words("ok failed timeout", j_str(probe, "status")))
			metric_set(m, &success, LABELS("probe", j_str(probe, "name")),
				   j_is(probe, "status", "ok"));
}

static void put_measured(json_t *m, const json_t *measured, const char *device)
{
	static const struct plain_metric rows[] = {
		{ "read_bytes_per_second",
		  { "measured_read_bytes_per_second",
		    "Measured memory read bandwidth of the device." } },
		{ "dispatch_seconds",
		  { "measured_dispatch_seconds",
		    "Measured time per dependent compute dispatch." } },
		{ "record_seconds",
		  { "measured_record_seconds", "Measured CPU time to record one dispatch." } },
		{ "submit_seconds",
		  { "measured_submit_seconds",
		    "Measured round-trip time of one queue submission." } },
		{ "multiply_adds_per_second",
		  { "measured_multiply_adds_per_second",
		    "Measured multiply-add rate of the CPU." } },
		{},
	};

	metric_set_all(m, rows, measured, LABELS("device", device));
}

static void put_state(json_t *m, const json_t *device)
{
	static const struct family info = { "device_info", "A GPU or NPU; always 1." };
	static const struct family awake = { "device_awake",
					     "Whether the device is awake (not suspended)." };
	static const struct family busy = { "device_busy_ratio",
					    "Fraction of the time that the device is busy." };
	static const struct family running = { "npu_running",
					       "Whether the NPU's processor is running." };
	static const struct family opens = { "npu_opens",
					     "Whether the NPU's device node could be opened." };
	static const struct plain_metric rows[] = {
		{ "celsius", { "device_temperature_celsius", "Temperature of the device." } },
		{ "npu.contexts_used", { "npu_contexts_used", "Hardware contexts in use." } },
		{ "npu.contexts_limit",
		  { "npu_contexts_limit", "Maximum number of hardware contexts." } },
		{},
	};
	const char *labels = LABELS("device", device_id(device));

	metric_set(m, &info,
		   LABELS("device", device_id(device), "kind", j_str(device, "kind"), "vendor",
			  j_str(device, "vendor"), "name", j_str(device, "name"), "arch",
			  j_str(device, "arch"), "driver", j_str(device, "driver"), "vulkan_driver",
			  j_str(device_vulkan(device), "driver_version"), "firmware",
			  j_str(device, "npu.firmware")),
		   1);
	metric_set_all(m, rows, device, labels);
	metric_set(m, &busy, labels, metric_value(device, "busy_percent") / 100);
	if (j_get(device, "power_state"))
		metric_set(m, &awake, labels, !device_asleep(device));
	if (j_get(device, "npu.state"))
		metric_set(m, &running, labels,
			   in_words("running attached", j_str(device, "npu.state")));
	if (j_int(device, "npu.open_errno") >= 0)
		metric_set(m, &opens, labels, j_int(device, "npu.open_errno") == 0);
}

static void put_memory(json_t *m, const json_t *device)
{
	static const struct family size = { "device_memory_size_bytes",
					    "Size of a memory pool of the device." };
	static const struct family used = { "device_memory_used_bytes",
					    "Memory in use in a memory pool of the device." };
	static const struct {
		const char *pool, *path;
		const struct family *family;
	} rows[] = {
		{ "vram", "memory.vram_total_bytes", &size },
		{ "vram", "memory.vram_used_bytes", &used },
		{ "gtt", "memory.gtt_total_bytes", &size },
		{ "gtt", "memory.gtt_used_bytes", &used },
		{ "npu", "npu.mem_usage_bytes", &used },
	};

	FOREACH_ROW(row, rows)
		metric_set(m, row->family, LABELS("device", device_id(device), "pool", row->pool),
			   metric_value(device, row->path));
}

/*
 * Exports the memory available on a device. "limited_by" is a label of a separate series, because
 * on the headroom series each change of the label would reset alerts.
 */
static void put_headroom(json_t *m, const json_t *census, const json_t *device)
{
	static const struct family bytes = { "device_headroom_bytes",
					     "Device memory available to a new engine." };
	static const struct family limit = { "device_headroom_info",
					     "What limits the headroom; always 1." };
	struct headroom room =
		headroom_of(&(struct placement){ census, device, backend_for(device) });

	if (room.bytes < 0 || !j_get(device, "driver"))
		return;
	metric_set(m, &bytes, LABELS("device", device_id(device)), (double)room.bytes);
	metric_set(m, &limit, LABELS("device", device_id(device), "limited_by", room.limited_by),
		   1);
}

static void put_heaps(json_t *m, const json_t *device)
{
	static const struct plain_metric rows[] = {
		{ "size_bytes", { "vulkan_heap_size_bytes", "Size of a Vulkan memory heap." } },
		{ "budget_bytes",
		  { "vulkan_heap_budget_bytes",
		    "Memory of the heap that the driver would grant a new process." } },
		{},
	};

	J_FOREACH(entry, j_get(device, "vulkan"))
		J_FOREACH(heap, j_get(entry, "heaps"))
			metric_set_all(m, rows, heap,
				       LABELS("device", device_id(device), "driver",
					      j_str(entry, "driver"), "heap",
					      text("%zu", J_INDEX(heap)), "device_local",
					      j_true(heap, "device_local") ? "true" : "false"));
}

/*
 * Returns the uid of the account that runs a process's service, taken from the cgroup path. The
 * process itself may have a subordinate uid.
 */
static const char *tenant_uid(const json_t *tenant)
{
	const char *slice = startswith(j_str(tenant, "cgroup"), "/user.slice/user-");

	return text("%lld", (long long)max64(leading_number(slice), 0));
}

/*
 * Exports each unit's use of a device. Scopes are grouped as "other", because their names contain a
 * pid or a session id, and each would create a new series.
 */
static void put_tenants(json_t *m, const json_t *device)
{
	static const struct family processes = {
		"tenant_processes", "Number of a unit's processes that have the device open."
	};
	static const struct family memory = { "tenant_memory_bytes",
					      "Device memory used by a unit." };
	static const char *const pools[] = { "vram", "gtt" };

	J_FOREACH(tenant, j_get(device, "tenants")) {
		const char *unit = j_str(tenant, "unit");
		const char *labels = LABELS("device", device_id(device), "unit",
					    endswith(unit, ".service") ? unit : "other", "uid",
					    j_get(tenant, "cgroup") ? tenant_uid(tenant) : NULL);

		metric_add(m, &processes, labels, 1);
		FOREACH_ROW(pool, pools)
			metric_add(m, &memory, text("%s,%s", labels, LABELS("pool", *pool)),
				   metric_value(tenant, text("%s_bytes", *pool)));
	}
}

static void put_deployment(json_t *m, const json_t *deployment)
{
	static const struct plain_metric rows[] = {
		{ "running", { "unit_running", "Whether a generated unit is running." } },
		{ "on_device",
		  { "unit_on_device",
		    "Whether the unit's model is loaded on its device; 0 if the unit is stopped." } },
		{},
	};

	metric_set_all(m, rows, deployment,
		       LABELS("device", j_str(deployment, "device"), "unit",
			      j_str(deployment, "unit"), "uid", j_show(deployment, "uid"), "user",
			      either(j_str(deployment, "user"), "root"), "engine",
			      j_str(deployment, "engine"), "backend",
			      j_str(deployment, "backend")));
}

void census_prometheus(FILE *f, const json_t *census)
{
	json_auto_t *m = json_object();

	put_host(m, census);
	put_measured(m, j_get(census, "host.measured"), "cpu");
	J_FOREACH(device, census_devices(census)) {
		put_state(m, device);
		put_memory(m, device);
		put_measured(m, j_get(device, "measured"), device_id(device));
		put_headroom(m, census, device);
		put_heaps(m, device);
		put_tenants(m, device);
	}
	J_FOREACH(deployment, j_get(census, "deployments"))
		put_deployment(m, deployment);
	metrics_print(f, m);
}
