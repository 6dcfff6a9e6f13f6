/* The state of services, as their manager has it. */
#pragma once

#include "lib/child.h"

/* `account` is as account_describe() gives it, or NULL for the system's manager. NULL if it cannot
 * be asked. */
struct child *units_ask(const json_t *account, const json_t *names, double timeout,
			const char **ret_problem);

/*
 * A new object with, by name: {loaded, active, sub, result, status, signal, gate_failed, restarts,
 * cgroup, started, needs_reload}. `started` is in seconds since the epoch.
 */
json_t *units_answer(struct child *child, const char **ret_problem);
