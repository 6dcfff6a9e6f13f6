/* Reads the state of systemd units with "systemctl show". */
#pragma once

#include "lib/child.h"

/*
 * Starts "systemctl show" for the named units. `account` is from account_describe(), or NULL for
 * the system manager. Returns NULL and sets `ret_problem` if systemctl cannot be run.
 */
struct child *units_query_start(const json_t *account, const json_t *names, double timeout,
				const char **ret_problem);

/*
 * Waits for units_query_start(), and returns a new object that maps each unit name to {loaded,
 * active, sub, result, status, signal, gate_failed, restarts, cgroup, started, needs_reload}.
 * `started` is in seconds since the epoch.
 */
json_t *units_query_finish(struct child *child, const char **ret_problem);
