/*
 * Questions to the clients of Docker and Podman that change nothing. They are queued first and then
 * run side by side, and none is put twice.
 */
#pragma once

#include "probes/live/inspect.h"

/*
 * Queues a command of the client. Those with the same words are joined into one, which gets all
 * their names as operands. `name` may be NULL.
 */
void runtime_query_queue(const struct inspection *how, const json_t *words, const char *name);

/* Starts all that is queued. */
void runtime_query_start(void);

/*
 * Waits for such a command, and queues it first if need be. Returns NULL and the reason if the
 * client could not be run or did not exit. An exit status other than 0 is the caller's to judge.
 */
const struct child *runtime_query_wait(const struct inspection *how, const json_t *words,
				       const char *name, const char **ret_problem);

/* Drops the answers so far, once the runtime's store has been changed. */
void runtime_query_forget(void);
