#pragma once

#include "lib/json.h"

struct cpu_limits {
	const char *cgroup; /* Only the cores that it may use are measured. */
	int64_t buffer_max;
};

/* A new host.measured of the census. It starts threads and never frees its buffers, so it is for a
 * child. */
json_t *cpu_measure(const void *limits);
