/*
 * Samples what an engine's processes do on each device between watch_start() and watch_finish().
 * Sampling runs in child processes, because it calls into drivers.
 */
#pragma once

#include "lib/census/census.h"
#include "probes/proc/process-tree.h"

#define WATCH_SOURCES 3

struct watch {
	const json_t *census;
	const json_t *chosen; /* The one device that may be woken, or NULL. */
	struct process_tree tree;
	double timeout; /* Seconds to wait for the first sample, and for the last. */

	struct child *children[WATCH_SOURCES];
	int stop;
	double started;
};

/* Starts sampling, and returns once the first samples are taken. A finished watch may be reused. */
void watch_start(struct watch *watch);

/*
 * Stops sampling and returns a new object. Each figure in it is {peak, rise}, or is absent if no
 * source reports it.
 *   seconds, problems[]
 *   processes[]   every process that was seen; `alive` is true if any is still running
 *   engine        cpu_us; unseen, the number of processes whose open files cannot be read;
 *                 kfd, if /dev/kfd is open
 *   devices       by id, the engine's: open, memory_bytes, engine_ns, engine_cycles, contexts,
 *                 completions, busy_percent
 *                 the whole device's: mem_usage_bytes, busy_us
 *                 other processes': others, others_ns, others_percent, and foreign, the number of
 *                 processes that the driver lists but that are not in this PID namespace
 */
json_t *watch_finish(struct watch *watch);
