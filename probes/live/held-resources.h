/*
 * Finds the device nodes, libraries and files that a running service still uses, to detect that the
 * host has changed since the service started.
 */
#pragma once

#include "lib/json.h"

/*
 * Examines the given processes, and returns a new object with:
 *   hidden       true if the open files of some of the processes cannot be read
 *   host_bytes   their total anonymous memory
 *   gone_nodes[] the device nodes that they have open, and that no longer exist
 *   libcuda      the version of libcuda that they have loaded, if `nvidia` is set
 */
json_t *held_resources_observe(const json_t *pids, bool nvidia);

/*
 * Returns when a file's content or metadata last changed, in seconds since the epoch, or UNKNOWN.
 */
int64_t file_changed_at(const char *path);

/*
 * True if the file at `path` was modified after `since`, or is no longer the file that process
 * `pid` sees at the path `inside`.
 */
bool file_was_replaced(const char *path, int64_t since, int64_t pid, const char *inside);
