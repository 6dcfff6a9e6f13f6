/* A mock of libnvidia-ml.so.1. A device's handle points to its JSON settings. */
#include <time.h>

#include "tests/mocks/mock.h"

enum {
	SUCCESS = 0,
	NOT_SUPPORTED = 3,
	NO_PERMISSION = 4,
	NOT_FOUND = 6,
	INSUFFICIENT_SIZE = 7
};

struct process {
	uint32_t pid;
	uint64_t bytes;
	uint32_t gpu_instance, compute_instance;
};

struct sample {
	uint32_t pid;
	uint64_t microseconds;
	uint32_t sm, memory, encoder, decoder;
};

static json_t *settings;

int nvmlInit_v2(void)
{
	settings = json_load_file(MOCK_DIR "/nvml.json", 0, NULL);
	mock_log("nvml init\n");
	misbehave(settings);
	return (int)number(settings, "status");
}

const char *nvmlErrorString(int status)
{
	switch (status) {
	case NO_PERMISSION:
		return "Insufficient Permissions";
	case NOT_FOUND:
		return "Not Found";
	case 9:
		return "Driver Not Loaded";
	case 18:
		return "Driver/library version mismatch";
	default:
		return "Unknown Error";
	}
}

int nvmlSystemGetCudaDriverVersion_v2(int *version)
{
	*version = (int)number(settings, "cuda");
	return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, json_t **device)
{
	*device = json_object_get(json_object_get(settings, "devices"), address);
	return *device ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, json_t **device)
{
	void *first = json_object_iter(json_object_get(settings, "devices"));

	*device = json_object_iter_value(first);
	return index == 0 && *device ? SUCCESS : NOT_FOUND;
}

/* "mig" lists the instances, with null for an empty slot. */
int nvmlDeviceGetMigMode(const json_t *device, unsigned *current, unsigned *pending)
{
	*current = *pending = given(device, "mig");
	return SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(const json_t *device, unsigned *count)
{
	*count = 7;
	return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const json_t *device, unsigned index, json_t **instance)
{
	if (given(device, "mig_denied"))
		return NO_PERMISSION;
	*instance = json_array_get(json_object_get(device, "mig"), index);
	return json_is_object(*instance) ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetMemoryInfo(const json_t *device, uint64_t memory[3])
{
	if (given(device, "mig") && getuid() != 0)
		return NO_PERMISSION;
	if (!given(device, "total"))
		return NOT_SUPPORTED;
	memory[0] = (uint64_t)number(device, "total");
	memory[2] = (uint64_t)number(device, "used");
	memory[1] = memory[0] - memory[2];
	return SUCCESS;
}

int nvmlDeviceGetCudaComputeCapability(const json_t *device, int *major, int *minor)
{
	*major = (int)number(device, "sm") / 10;
	*minor = (int)number(device, "sm") % 10;
	return SUCCESS;
}

int nvmlDeviceGetUUID(const json_t *device, char *s, unsigned size)
{
	snprintf(s, size, "%s", string(device, "uuid"));
	return SUCCESS;
}

int nvmlDeviceGetName(const json_t *device, char *s, unsigned size)
{
	snprintf(s, size, "%s", string(device, "name"));
	return SUCCESS;
}

int nvmlDeviceGetMinorNumber(const json_t *device, unsigned *minor)
{
	*minor = (unsigned)number(device, "minor");
	return SUCCESS;
}

int nvmlDeviceGetTemperature(const json_t *device, int sensor, unsigned *celsius)
{
	*celsius = (unsigned)number(device, "celsius");
	return SUCCESS;
}

int nvmlDeviceGetTemperatureThreshold(const json_t *device, int which, unsigned *celsius)
{
	*celsius = which == 1 ? 95 : 98;
	return SUCCESS;
}

static uint32_t pid_of(const json_t *process)
{
	return (uint32_t)(is(process, "pid", "self") ? getpid() : number(process, "pid"));
}

static int list(const json_t *device, const char *kind, unsigned *count, struct process *out)
{
	unsigned room = *count;
	json_t *process;
	size_t i;

	*count = 0;
	json_array_foreach(json_object_get(device, "processes"), i, process)
		if (given(process, kind) && (*count)++ < room)
			out[*count - 1] =
				(struct process){ pid_of(process),
						  given(process, "bytes") ?
							  (uint64_t)number(process, "bytes") :
							  UINT64_MAX };
	return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const json_t *device, unsigned *count,
					    struct process *out)
{
	return list(device, "compute", count, out);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(const json_t *device, unsigned *count,
					     struct process *out)
{
	return list(device, "graphics", count, out);
}

/* Lists only busy processes, and finds nothing when there is none. */
int nvmlDeviceGetProcessUtilization(const json_t *device, struct sample *out, unsigned *count,
				    unsigned long long since)
{
	unsigned room = out ? *count : 0;
	struct timespec now;
	json_t *process;
	size_t i;

	if (given(device, "no_utilization"))
		return NOT_SUPPORTED;
	clock_gettime(CLOCK_REALTIME, &now);
	*count = 0;
	json_array_foreach(json_object_get(device, "processes"), i, process)
		if (number(process, "busy") > 0 && (*count)++ < room)
			out[*count - 1] = (struct sample){ (uint32_t)number(process, "pid"),
							   (uint64_t)(now.tv_sec * 1000000 +
								      now.tv_nsec / 1000),
							   (uint32_t)number(process, "busy") };
	if (*count == 0)
		return NOT_FOUND;
	return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}
