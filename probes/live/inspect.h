/* Lists and inspects existing Docker and Podman containers. */
#pragma once

#include "lib/child.h"

#define NO_SUCH_CONTAINER "has no such container"

struct inspection {
	const char *runtime; /* NULL to try each installed runtime */
	const char *user;    /* NULL for root */
	double timeout;
};

/*
 * Returns a new array with, for each container, the "run" line that would create it, as in
 * rules/container/command/command.h. On failure, returns NULL and sets `ret_problem`. Each element
 * has a "state" with:
 *   name, running, status, error, exit_code, oom_killed, restarts, unhealthy
 *   pid                       only if the process runs on this host
 *   created, started          seconds since the epoch
 *   project, service, files   from Compose's labels
 *   unit, engine              from the labels of Podman and of a generated file
 */
json_t *containers_inspect(const struct inspection *how, const json_t *names,
			   const char **ret_problem);

/* Fills a "state" object from one element of the output of "container inspect". */
void container_read_state(json_t *state, const json_t *answer);

/*
 * True if the runtime can be queried without side effects: Docker's daemon is running, or the
 * account has used Podman before. Otherwise the first Podman command would create its storage.
 */
bool runtime_has_storage(const struct inspection *how);

/*
 * Returns a new array of the names of all containers. NULL with no `ret_problem` means that there
 * are none.
 */
json_t *containers_list(const struct inspection *how, const char **ret_problem);

/* Starts fetching the last lines that an inspected container has logged since its last start. */
struct child *container_log(const struct inspection *how, const json_t *state, int lines);
