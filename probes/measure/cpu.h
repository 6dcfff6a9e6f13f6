/* Measures how fast the CPU reads memory and multiplies, with one thread on each core. */
#pragma once

#include "lib/json.h"

struct cpu_limits {
	const char *cgroup; /* Only the cores that this cgroup may use are measured. */
	int64_t buffer_max;
};

/*
 * Returns a new "host.measured" object for the census. Run it in a child process, because it starts
 * threads and never frees its buffers.
 */
json_t *cpu_measure(const void *limits);
