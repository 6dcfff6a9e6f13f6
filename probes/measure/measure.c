#include "probes/measure/measure.h"

#include <inttypes.h>

#include "lib/census/describe.h"
#include "lib/child.h"
#include "lib/number.h"
#include "lib/pool.h"
#include "probes/census/vulkan.h"
#include "probes/files/python.h"
#include "probes/measure/compute.h"
#include "probes/measure/cpu.h"
#include "probes/proc/cgroup.h"
#include "probes/vendor/nvidia.h"

#define MEASURE_TIMEOUT 20
#define BUFFER_MAX (2 * GIB)
#define BUSY_PERCENT 10
#define STEADINESS_MIN 0.8

static json_t *result_of(struct child *child)
{
	const char *problem;
	json_t *result = child_json(child, &problem);

	return result ?: json_pack("{so}", "error", j_string(text("the measurement %s", problem)));
}

static json_t *measure_cpu(const json_t *census, double timeout)
{
	const struct cpu_limits limits = { cgroup_of_manager(
						   (uid_t)max64(j_int(census, "service.uid"), 0)),
					   spare_bytes(census, NULL) };

	return result_of(child_start(&(struct child_spec){
		"the measurement", timeout, .function = cpu_measure, .argument = &limits }));
}

static json_t *measure_by_vulkan(const json_t *census, const json_t *device, double timeout)
{
	const json_t *entry = device_vulkan(device);
	/* An integrated GPU is slower and takes its buffer from RAM, so it gets a smaller one. */
	int64_t size = min64(spare_bytes(census, device),
			     j_false(device, "integrated") ? BUFFER_MAX : BUFFER_MAX / 4);
	json_auto_t *words = json_pack("[s o o]", "measure", j_string(vulkan_names(device)),
				       j_string(text("%" PRId64, size)));

	return result_of(vulkan_helper_start(j_str(entry, "manifest"), words, timeout));
}

static json_t *test_kernels(const json_t *census, const json_t *device, double timeout)
{
	struct child *child = vulkan_helper_start(j_str(device_vulkan(device), "manifest"),
						  compute_words(census, device), timeout);
	const char *problem = child_wait(child);
	json_t *answers = pool_json(json_object());

	answers_merge(answers, child->out.data);
	if (!j_get(answers, "compute"))
		j_set_str(j_object(answers, "compute"), "error",
			  text("the helper %s", either(problem, "gave no answer")));
	return compute_result(answers);
}

static const char *why_low(const json_t *device, const json_t *measured, int64_t busy_percent)
{
	const char *holders = describe_holders(device),
		   *by = holders ? text("; it is held by %s", holders) : "";

	if (busy_percent >= BUSY_PERCENT)
		return text("it was already %" PRId64 "%% busy%s", busy_percent, by);
	if (j_get(measured, "steadiness") && j_real(measured, "steadiness") < STEADINESS_MIN)
		return text("its speed varied, as it does when other programs use it%s", by);
	return NULL;
}

static json_t *measure_device(const json_t *census, const json_t *device, double timeout)
{
	json_auto_t *stated =
		is_nvidia(device) && j_is(census_probe(census, "nvml"), "status", "ok") ?
			nvml_figures(device, timeout) :
			NULL;
	json_t *measured;

	if (device_vulkan(device)) {
		measured = measure_by_vulkan(census, device, timeout);
		j_set_str(measured, "low",
			  why_low(device, measured,
				  max64(j_int(stated, "busy_percent"),
					j_int(device, "busy_percent"))));
		json_object_del(measured, "steadiness");
		j_set(measured, "compute", test_kernels(census, device, timeout));
	} else {
		measured = json_pack("{ss}", "error", "no Vulkan driver offers it");
	}
	j_set_int(measured, "rated_bytes_per_second", j_int(stated, "rated_bytes_per_second"));
	return measured;
}

void device_measure(json_t *census, json_t *device, const struct probe_options *options)
{
	double timeout = options->timeout > MEASURE_TIMEOUT ? options->timeout : MEASURE_TIMEOUT;

	if (device && !probe_may_open(device)) {
		j_set_str(j_object(device, "measured"), "error",
			  "it is asleep; name it with --device");
		return;
	}
	notice("measuring %s", device ? device_label(device) : "the CPU");
	json_object_set_new(device ?: j_object(census, "host"), "measured",
			    device ? measure_device(census, device, timeout) :
				     measure_cpu(census, timeout));
}

void devices_measure(json_t *census, const struct probe_options *options, bool only_cpu)
{
	J_FOREACH(device, only_cpu ? NULL : census_devices(census))
		if (options->device ? device == census_named(census, options->device) :
				      j_is(device, "kind", "gpu"))
			device_measure(census, device, options);
	if (!options->device)
		device_measure(census, NULL, options);
}
