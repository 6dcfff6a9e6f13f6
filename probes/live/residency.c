#include "probes/live/residency.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <time.h>

#include "lib/child.h"
#include "lib/file.h"
#include "probes/probe.h"
#include "probes/proc/process.h"
#include "probes/proc/tenants.h"
#include "probes/vendor/nvml-library.h"
#include "probes/vendor/xdna.h"

#define INTERVAL_MS 100
#define NVML_LAG_MS 1000 /* NVML's figures arrive up to one sampling period late. */
#define NVML_SAMPLES_MAX 4096

struct sampler {
	const struct watch *watch;
	const struct source *source;
	int ready[2], stop[2];

	json_t *census; /* A private copy, which sampling modifies. */
	json_t *pids;
	json_t *result;
	int64_t since_us;
	bool awaits_figures;
};

struct source {
	const char *label;
	/* Only devices of this driver are sampled. NULL means all devices. */
	const char *driver;
	const char *(*start)(void);
	void (*sample)(struct sampler *s, json_t *device, json_t *figures);
};

/*
 * Updates a figure's last value, peak and total rise. Only increases are summed, because counters
 * drop when a process or a context ends.
 */
static void track(json_t *figures, const char *name, int64_t value)
{
	if (value < 0)
		return;

	json_t *figure = j_object(figures, name);
	int64_t last = j_int(figure, "last");

	j_set_int(figure, "rise",
		  last < 0 ? 0 : add_known(j_int(figure, "rise"), max64(value - last, 0)));
	j_set_int(figure, "peak", max64(j_int(figure, "peak"), value));
	j_set_int(figure, "last", value);
}

static int64_t sum_of(const json_t *items, const char *key)
{
	int64_t sum = UNKNOWN;

	J_FOREACH(item, items)
		sum = add_known(sum, j_int(item, key));
	return sum;
}

/* Returns a new array of the entries in a driver's process list that belong to the engine. */
static json_t *own_entries(const struct sampler *s, const json_t *entries, json_t *figures)
{
	json_t *own = json_array();
	int64_t foreign = 0;

	J_FOREACH(entry, entries)
		if (j_find_int(s->pids, "", j_int(entry, "pid")))
			json_array_append(own, entry);
		else
			foreign += !path_exists(text("/proc/%s", j_show(entry, "pid")));
	track(figures, "foreign", foreign);
	track(figures, "contexts", (int64_t)json_array_size(own));
	return own;
}

static void note_kfd(const struct open_file *file, void *engine)
{
	if (streq(file->target, "/dev/kfd"))
		track(engine, "kfd", 1);
}

static void sample_processes(struct sampler *s)
{
	json_t *engine = j_object(s->result, "engine"),
	       *processes = j_array(s->result, "processes");
	int64_t cpu_us = UNKNOWN;

	J_FOREACH(item, s->pids) {
		int64_t pid = j_int(item, "");

		cpu_us = add_known(cpu_us, process_cpu_us(pid));
		if (!j_find_int(processes, "pid", pid))
			process_describe(j_add_object(processes), pid);
	}
	j_set_bool(s->result, "alive", json_array_size(s->pids) > 0);
	track(engine, "cpu_us", cpu_us);
	track(engine, "unseen", process_walk_files(s->pids, note_kfd, engine));
}

static void sample_others(const struct sampler *s, json_t *device, json_t *figures)
{
	const json_t *known = j_find(census_devices(s->watch->census), "id", device_id(device));
	json_auto_t *alone = json_pack("{s[O]}", "devices", device);
	json_auto_t *pids = json_array();

	J_FOREACH(tenant, j_get(known, "tenants"))
		if (!j_find_int(s->pids, "", j_int(tenant, "pid")))
			json_array_append(pids, j_get(tenant, "pid"));
	tenants_scan(alone, pids);
	track(figures, "others", (int64_t)json_array_size(pids));
	track(figures, "others_ns", sum_of(j_get(device, "tenants"), "engine_ns"));
}

/*
 * Tracks an fdinfo counter. A counter that first appears in a newly opened file is taken to have
 * started at zero. With `implied`, a missing counter is zero too, since amdgpu omits it until the
 * client has done some work.
 */
static void track_counter(json_t *figures, const json_t *device, const char *name, bool implied)
{
	int64_t value = sum_of(j_get(device, "tenants"), name);

	if (value >= 0 && !j_get(figures, name) && j_int(figures, "open.last") == 0)
		track(figures, name, 0);
	track(figures, name, implied ? max64(value, 0) : value);
}

static void sample_files(struct sampler *s, json_t *device, json_t *figures)
{
	json_auto_t *alone = json_pack("{s[O]}", "devices", device);

	tenants_scan(alone, s->pids);

	const json_t *tenants = j_get(device, "tenants");
	int64_t memory = add_known(sum_of(tenants, "gtt_bytes"), sum_of(tenants, "vram_bytes"));

	track_counter(figures, device, "engine_ns",
		      j_is(device, "driver", "amdgpu") && memory >= 0);
	track_counter(figures, device, "engine_cycles", false);
	track(figures, "memory_bytes", memory);
	track(figures, "open", (int64_t)json_array_size(tenants));
	if (is_xdna(device)) {
		xdna_read_mem_usage(device);
		track(figures, "mem_usage_bytes", j_int(device, "npu.mem_usage_bytes"));
	}
	if (j_is(device, "driver", "intel_vpu"))
		track(figures, "busy_us",
		      probe_read_int("%s/npu_busy_time_us", j_show(device, "syspath")));
	sample_others(s, device, figures);
}

static void sample_xdna(struct sampler *s, json_t *device, json_t *figures)
{
	json_auto_t *npu = xdna_query(j_show(device_node(device, "accel"), "path"));

	if (j_int(npu, "open_errno") > 0)
		j_add_once(j_array(s->result, "problems"),
			   text("%s cannot be opened to list its contexts: %s", device_id(device),
				strerror((int)j_int(npu, "open_errno"))));
	if (!j_get(npu, "contexts"))
		return;

	json_auto_t *own = own_entries(s, j_get(npu, "contexts"), figures);
	track(figures, "completions", max64(sum_of(own, "completions"), 0));
	track(figures, "memory_bytes", j_int(json_array_get(own, 0), "buffer_bytes"));
}

static const char *start_nvml(void)
{
	const char *problem = nvml_load();
	int status = problem ? NVML_SUCCESS : nvml.init();

	return status == NVML_SUCCESS ? problem : nvml.error_string(status);
}

static void sample_utilization(struct sampler *s, struct nvml_device *handle, json_t *figures)
{
	_cleanup_free_ struct nvml_sample *samples =
		must(calloc(NVML_SAMPLES_MAX, sizeof(*samples)));
	unsigned count = NVML_SAMPLES_MAX;
	int status = nvml.process_utilization(handle, samples, &count, (uint64_t)s->since_us);
	int64_t own = 0, others = 0;

	if (status == NVML_ERROR_NOT_FOUND) /* No process was busy. */
		count = 0;
	else if (status != NVML_SUCCESS)
		return;
	for (unsigned i = 0; i < count && i < NVML_SAMPLES_MAX; i++) {
		int64_t *whose = j_find_int(s->pids, "", samples[i].pid) ? &own : &others;

		if (samples[i].sm_percent <= 100)
			*whose = max64(*whose, samples[i].sm_percent);
	}
	track(figures, "busy_percent", own);
	track(figures, "others_percent", others);
}

static void sample_nvml(struct sampler *s, json_t *device, json_t *figures)
{
	struct nvml_device *handle;

	if (nvml.device_by_address(device_id(device), &handle) != NVML_SUCCESS)
		return;

	json_auto_t *listed = nvml_processes(handle);
	json_auto_t *own = listed ? own_entries(s, listed, figures) : NULL;

	track(figures, "memory_bytes", sum_of(own, "vram_bytes"));
	if (nvml.process_utilization)
		sample_utilization(s, handle, figures);
	if (json_array_size(own) > 0 && j_int(figures, "busy_percent.peak") == 0)
		s->awaits_figures = true;
}

static const struct source sources[WATCH_SOURCES] = {
	{ "/proc", NULL, NULL, sample_files },
	{ "the amdxdna driver", "amdxdna", NULL, sample_xdna },
	{ "NVML", "nvidia", start_nvml, sample_nvml },
};

static bool asks_about(const struct source *source, const json_t *device)
{
	return !source->driver ||
	       (j_is(device, "driver", source->driver) && !device_asleep(device));
}

static void sample(struct sampler *s, struct process_tree *tree)
{
	size_t mark = pool_mark();
	json_decref(s->pids);
	s->pids = process_tree_pids(tree);
	s->awaits_figures = false;
	if (!s->source->driver)
		sample_processes(s);
	J_FOREACH(device, census_devices(s->census))
		if (asks_about(s->source, device))
			s->source->sample(
				s, device,
				j_object(j_object(s->result, "devices"), device_id(device)));
	pool_release(mark);
}

static bool closes_within(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds) != 0;
}

static json_t *run_sampler(const void *argument)
{
	struct sampler s = *(const struct sampler *)argument;
	struct process_tree tree = s.watch->tree;
	struct timespec now;

	/*
	 * Close the stop pipe's write end. If this sampler hung while holding it, the other
	 * samplers would never see the pipe close.
	 */
	close(s.stop[1]);
	s.result = json_object();

	const char *problem = s.source->start ? s.source->start() : NULL;
	if (problem) {
		j_add_str(j_array(s.result, "problems"), text("%s: %s", s.source->label, problem));
		return s.result;
	}
	clock_gettime(CLOCK_REALTIME, &now);
	s.since_us = now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
	sample(&s, &tree);
	close(s.ready[1]);
	for (bool last = false; !last; sample(&s, &tree))
		last = closes_within(s.stop[0], INTERVAL_MS);
	for (int late = 0; s.awaits_figures && late < NVML_LAG_MS; late += INTERVAL_MS) {
		usleep(INTERVAL_MS * 1000);
		sample(&s, &tree);
	}
	return s.result;
}

/*
 * Returns a copy of the census with current power states, since a device may have woken. The chosen
 * device always counts as awake.
 */
static json_t *census_now(const struct watch *watch)
{
	json_t *census = json_deep_copy(watch->census);

	J_FOREACH(device, census_devices(census))
		j_set_str(device, "power_state",
			  streq(device_id(device), device_id(watch->chosen)) ?
				  "active" :
				  probe_read("%s/power/runtime_status", j_show(device, "syspath")));
	return census;
}

/*
 * True if a source should be sampled. Starting NVML wakes every NVIDIA GPU, so while one is
 * suspended, NVML is used only if the chosen device is an NVIDIA GPU.
 */
static bool source_wanted(const struct source *source, const json_t *census, const json_t *chosen)
{
	bool any = !source->driver;

	J_FOREACH(device, census_devices(census)) {
		if (j_is(device, "driver", source->driver) && device_asleep(device))
			return j_is(chosen, "driver", source->driver);
		any |= asks_about(source, device);
	}
	return any;
}

void watch_start(struct watch *watch)
{
	json_auto_t *census = census_now(watch);
	struct sampler s = { .watch = watch, .census = census };

	if (pipe2(s.ready, O_CLOEXEC) < 0 || pipe2(s.stop, O_CLOEXEC) < 0)
		die("cannot make a pipe: %s", strerror(errno));
	FOREACH_ROW(source, sources) {
		s.source = source;
		watch->children[source - sources] = NULL;
		if (source_wanted(source, census, watch->chosen))
			watch->children[source - sources] =
				child_start(&(struct child_spec){ .label = source->label,
								  .timeout = watch->timeout,
								  .function = run_sampler,
								  .argument = &s });
	}
	close(s.ready[1]);
	close(s.stop[0]);
	closes_within(s.ready[0], (int)(watch->timeout * 1000));
	close(s.ready[0]);
	watch->stop = s.stop[1];
	watch->started = now_seconds();
}

json_t *watch_finish(struct watch *watch)
{
	json_t *result = json_pack("{sf}", "seconds", now_seconds() - watch->started);
	json_auto_t *problems = json_array();

	close(watch->stop);
	FOREACH_ROW(child, watch->children)
		if (*child)
			child_extend(*child, watch->timeout + NVML_LAG_MS / 1000.0);
	FOREACH_ROW(child, watch->children) {
		const char *problem = NULL;
		json_auto_t *answer = *child ? child_json(*child, &problem) : NULL;

		if (problem)
			j_add_str(problems, text("%s %s", (*child)->spec.label, problem));
		json_array_extend(problems, j_get(answer, "problems"));
		json_object_update_recursive(result, answer);
	}
	j_set(result, "problems", problems);
	return result;
}
