/* Containers that exist, as their runtime describes them. */
#pragma once

#include "lib/child.h"

#define NO_SUCH_CONTAINER "has no such container"

struct inspection {
	const char *runtime; /* NULL to try each that is installed */
	const char *user;    /* NULL for root */
	double timeout;
};

/*
 * A new array with, for each container, the "run" line that would make it, as in
 * rules/container/command/command.h; else NULL and the reason. Each has a "state":
 *   name, running, status, error, exit_code, oom_killed, restarts, unhealthy
 *   pid                       only if that process is this machine's
 *   created, started          seconds since the epoch
 *   project, service, files   from Compose's labels
 *   unit, engine              from the labels of Podman and of a generated file
 */
json_t *containers_inspect(const struct inspection *how, const json_t *names,
			   const char **ret_problem);

/* Fills such a "state" from one element of what "container inspect" prints. */
void container_read_state(json_t *state, const json_t *answer);

/*
 * Whether a runtime can be asked what it has: Docker's daemon runs, or the account has used Podman.
 * Podman would set its storage up at the first question.
 */
bool runtime_has_storage(const struct inspection *how);

/* A new array of the names of all containers. NULL with no problem stands for none at all. */
json_t *containers_list(const struct inspection *how, const char **ret_problem);

/* Starts asking for the last lines of the current run of a container that was inspected. */
struct child *container_log(const struct inspection *how, const json_t *state, int lines);
