/* What a running service's processes still hold of a host that may have changed under them. */
#pragma once

#include "lib/json.h"

/*
 * A new object with:
 *   hidden       whether the open files of some cannot be read
 *   host_bytes   their memory
 *   gone_nodes[] the device nodes that they have open, and that no longer exist
 *   libcuda      the version of NVIDIA's library that they have loaded, if `nvidia` is set
 */
json_t *held_resources_observe(const json_t *pids, bool nvidia);

/* When a file, or what is known of it, last changed: seconds since the epoch, or UNKNOWN. */
int64_t file_changed_at(const char *path);

/* Whether a file was written after a time, or is no longer the one that a process has at `inside`.
 */
bool file_was_replaced(const char *path, int64_t since, int64_t pid, const char *inside);
