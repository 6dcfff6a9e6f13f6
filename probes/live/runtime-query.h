/*
 * Runs read-only commands of the Docker and Podman clients. Commands are queued first and then run
 * in parallel, and none is run twice.
 */
#pragma once

#include "probes/live/inspect.h"

/*
 * Queues a client command. Commands with the same `words` are merged into one, which gets all their
 * names as operands. `name` may be NULL.
 */
void runtime_query_queue(const struct inspection *how, const json_t *words, const char *name);

/* Starts all queued commands. */
void runtime_query_start(void);

/*
 * Waits for a command, queueing it first if necessary. Returns NULL and sets `ret_problem` if the
 * client could not be run or did not exit. The caller must handle a nonzero exit status.
 */
const struct child *runtime_query_wait(const struct inspection *how, const json_t *words,
				       const char *name, const char **ret_problem);

/* Discards the cached results. Call this after changing the runtime's store. */
void runtime_query_forget(void);
