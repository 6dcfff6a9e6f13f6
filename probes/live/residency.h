/*
 * Watching what an engine's processes do on each device, over a window that the caller opens and
 * closes. The sampling is done by children, since it calls into drivers.
 */
#pragma once

#include "lib/census/census.h"
#include "probes/proc/process-tree.h"

#define WATCH_SOURCES 3

struct watch {
	const json_t *census;
	const json_t *chosen; /* The one device that may be woken, or NULL. */
	struct process_tree tree;
	double timeout; /* The deadline for the first sample, and for the last. */

	struct child *children[WATCH_SOURCES];
	int stop;
	double started;
};

/* Returns once the first samples are taken. A watch that has finished may start again. */
void watch_start(struct watch *watch);

/*
 * Returns a new object. Each figure in it is {peak, rise}, or absent when no source has it.
 *   seconds, problems[]
 *   processes[]   all that were seen; `alive` says whether one is left
 *   engine        cpu_us; unseen, the processes that hide their files; kfd, for an open /dev/kfd
 *   devices       by id, the engine's: open, memory_bytes, engine_ns, engine_cycles, contexts,
 *                 completions, busy_percent
 *                 the whole device's: mem_usage_bytes, busy_us
 *                 other processes': others, others_ns, others_percent, and foreign, the number of
 *                 those that the driver lists and this pid namespace lacks
 */
json_t *watch_finish(struct watch *watch);
