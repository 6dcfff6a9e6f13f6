/*
 * Finds each device's tenants (the processes that use it) from open files and their fdinfo, NVML's
 * process list and XDNA's contexts.
 */
#include "probes/proc/tenants.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

#include "lib/child.h"
#include "lib/file.h"
#include "lib/formats/fdinfo.h"
#include "lib/number.h"
#include "probes/probe.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"

struct scan {
	json_t *census;
	json_t *by_node; /* devices, by a node's path and by its "MAJOR:MINOR" */
	json_t *clients; /* the DRM clients that have been counted */
};

/*
 * Returns the device's entry for a process, adding it if necessary. Returns NULL for this program's
 * own children, which have the devices open too.
 */
static json_t *tenant_add(json_t *device, int64_t pid, const char *evidence)
{
	static const char *const counters[] = { "gtt_bytes", "vram_bytes", "engine_ns",
						"engine_cycles" };
	json_t *tenants = j_array(device, "tenants");
	json_t *tenant = json_array_get(tenants, json_array_size(tenants) - 1);

	/*
	 * Open files arrive grouped by process, so checking the last entry is enough for them. Only
	 * a pid from a driver's list needs a search.
	 */
	if (j_int(tenant, "pid") != pid)
		tenant = in_words("open fdinfo", evidence) ? NULL : j_find_int(tenants, "pid", pid);
	if (!tenant) {
		const char *status = process_read(pid, "status");

		/* A driver may still list a child that has exited. */
		if (status ? leading_number(field_of(status, "PPid")) == getpid() :
			     child_had_pid(pid))
			return NULL;
		tenant = j_add_object(tenants);
		process_describe(tenant, pid);
		FOREACH_ROW(key, counters)
			j_set_null(tenant, *key);
	}
	j_add_once(j_array(tenant, "evidence"), evidence);
	return tenant;
}

static void add_usage(json_t *tenant, const char *key, int64_t value)
{
	j_set_int(tenant, key, add_known(j_int(tenant, key), value));
}

static json_t *device_of(const struct scan *scan, const struct open_file *file)
{
	struct stat st;

	if (!startswith(file->target, "/dev/") || startswith(file->target, "/dev/pts/") ||
	    startswith(file->target, "/dev/shm/") || streq(file->target, "/dev/null"))
		return NULL;
	/*
	 * Match by device number, because a container may have the device node under another name,
	 * even under the name of a different device.
	 */
	if (stat(text("/proc/%" PRId64 "/fd/%s", file->pid, file->fd), &st) == 0 &&
	    S_ISCHR(st.st_mode))
		return json_object_get(scan->by_node,
				       text("%u:%u", major(st.st_rdev), minor(st.st_rdev)));
	return json_object_get(scan->by_node, file->target);
}

static void visit(const struct open_file *file, void *data)
{
	struct scan *scan = data;
	json_t *device = device_of(scan, file);

	if (!device)
		return;

	bool would_wake = j_is(device, "driver", "xe") && device_asleep(device);
	struct fdinfo info = fdinfo_parse(
		would_wake ? NULL : process_read(file->pid, text("fdinfo/%s", file->fd)));
	const char *client = text("%s/%" PRId64, device_id(device), info.client_id);

	/* Count each DRM client once, although duplicated and inherited descriptors all show it. */
	if (info.client_id < 0 || json_object_get(scan->clients, client)) {
		tenant_add(device, file->pid, "open");
		return;
	}
	j_set_bool(scan->clients, client, true);

	json_t *tenant = tenant_add(device, file->pid, "fdinfo");
	add_usage(tenant, "gtt_bytes", info.gtt_bytes);
	add_usage(tenant, "vram_bytes", info.vram_bytes);
	if (info.evicted_vram_bytes > 0)
		add_usage(tenant, "evicted_vram_bytes", info.evicted_vram_bytes);
	add_usage(tenant, "engine_ns", info.engine_ns);
	add_usage(tenant, "engine_cycles", info.engine_cycles);
}

int64_t tenants_scan(json_t *census, const json_t *pids)
{
	json_auto_t *by_node = json_object();
	json_auto_t *clients = json_object();

	J_FOREACH(device, census_devices(census)) {
		json_array_clear(j_array(device, "tenants"));
		J_FOREACH(node, j_get(device, "nodes"))
			if (node_type_of(node)->role != NODE_SHARED) {
				j_set(by_node, j_show(node, "path"), device);
				j_set(by_node,
				      text("%s:%s", j_show(node, "major"), j_show(node, "minor")),
				      device);
			}
	}
	if (json_object_size(by_node) == 0)
		return 0;
	return process_walk_files(pids, visit, &(struct scan){ census, by_node, clients });
}

static void tenants_start(json_t *census, const struct probe_options *options)
{
	int64_t unseen = tenants_scan(census, NULL);

	j_set_int(j_object(census, "tenants"), "unseen_processes", unseen);
	j_set_bool(j_object(census, "tenants"), "complete", unseen == 0 && !processes_hidden());
}

static void add_nvml_list(json_t *device, const json_t *processes)
{
	J_FOREACH(process, processes)
		j_set(tenant_add(device, j_int(process, "pid"), "nvml"), "vram_bytes",
		      j_get(process, "vram_bytes"));
}

static void add_driver_lists(json_t *device)
{
	add_nvml_list(device, j_get(device, "nvml_processes"));
	J_FOREACH(instance, j_get(device, "mig.instances"))
		add_nvml_list(device, j_get(instance, "nvml_processes"));
	J_FOREACH(context, j_get(device, "npu.contexts")) {
		json_t *tenant = tenant_add(device, j_int(context, "pid"), "contexts");

		add_usage(tenant, "completions", j_int(context, "completions"));
		if (tenant && j_get(context, "buffer_bytes") && !j_get(tenant, "gtt_bytes")) {
			j_set(tenant, "gtt_bytes", j_get(context, "buffer_bytes"));
			j_add_once(j_array(tenant, "evidence"), "bo-usage");
		}
	}
}

/* Returns the name of the best source that this driver offers for which processes use the NPU. */
static const char *npu_evidence(const json_t *device)
{
	if (j_get(device, "npu.mem_usage_bytes"))
		return "mem_usage";
	if (j_get(device, "npu.contexts"))
		return "contexts";
	J_FOREACH(tenant, j_get(device, "tenants"))
		if (j_has(j_get(tenant, "evidence"), "fdinfo"))
			return "fdinfo";
	return "open";
}

static void tenants_finish(json_t *census, const struct probe_options *options)
{
	J_FOREACH(device, census_devices(census)) {
		add_driver_lists(device);
		if (j_get(device, "npu"))
			j_set_str(j_object(device, "npu"), "evidence", npu_evidence(device));
		J_FOREACH(tenant, j_get(device, "tenants"))
			if (j_int(tenant, "gtt_bytes") > 0 && j_get(tenant, "cgroup")) {
				json_auto_t *limit = cgroup_tightest_limit(j_str(tenant, "cgroup"));

				j_set_int(tenant, "memory_max_bytes", j_int(limit, "max_bytes"));
			}
	}
}

const struct probe tenants_probe = { "tenants", tenants_start, tenants_finish };
