/* Containers that exist, as their runtime describes them. */
#pragma once

#include "lib/json.h"

#define NO_SUCH_CONTAINER "has no such container"

struct inspection {
	const char *runtime; /* NULL to try each that is installed */
	const char *user;    /* NULL for root */
	double timeout;
};

/*
 * A new array with, for each container, the "run" line that would make it, as in
 * rules/container/command/command.h, and its "state": {running, status, pid, error}. The pid is
 * there only if that process is this machine's. Else NULL and the reason.
 */
json_t *containers_inspect(const struct inspection *how, const json_t *names,
			   const char **ret_problem);
