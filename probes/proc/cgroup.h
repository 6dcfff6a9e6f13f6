/* Reads processes, services and memory limits from the cgroup file system. */
#pragma once

#include "lib/json.h"

/* Returns the directory of a cgroup such as "/user.slice", in the hierarchy that systemd uses. */
const char *cgroup_directory(const char *cgroup);

/* Returns the cgroup that holds an account's services, or the system services for uid 0. */
const char *cgroup_of_manager(uid_t uid);

/* Returns a cgroup's anonymous memory, which unlike the page cache cannot be dropped. */
int64_t cgroup_anon_bytes(const char *cgroup);

/* Returns a cgroup's own memory.max, or UNKNOWN if it has no limit. */
int64_t cgroup_memory_max(const char *cgroup);

/*
 * Returns a new {cgroup, max_bytes, used_bytes} for the cgroup or ancestor with the least room
 * below its memory.max. Returns NULL if none has a limit.
 */
json_t *cgroup_tightest_limit(const char *cgroup);

/* Appends the pids in a cgroup and in all its descendants to `pids`. */
void cgroup_add_pids(json_t *pids, const char *cgroup);

/* Returns a new array of {name, cgroup} for the services that run anywhere below a cgroup. */
json_t *cgroup_services(const char *cgroup);
