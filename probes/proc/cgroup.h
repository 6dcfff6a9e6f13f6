#pragma once

#include "lib/json.h"

/* The directory of a cgroup such as "/user.slice", in whichever hierarchy systemd keeps. */
const char *cgroup_directory(const char *cgroup);

/* The cgroup that holds an account's services, or for uid 0 the system's. */
const char *cgroup_of_manager(uid_t uid);

/* The memory that a cgroup's processes hold and that cannot be dropped like a cache. */
int64_t cgroup_anon_bytes(const char *cgroup);

/* A cgroup's own memory.max; UNKNOWN when it has none. */
int64_t cgroup_memory_max(const char *cgroup);

/*
 * A new {cgroup, max_bytes, used_bytes} for the cgroup or ancestor that is closest to its
 * memory.max. NULL when none has a limit.
 */
json_t *cgroup_tightest_limit(const char *cgroup);

/* Adds the pids in a cgroup, and in all below it. */
void cgroup_add_pids(json_t *pids, const char *cgroup);

/* A new array of {name, cgroup} for the services that run anywhere below a cgroup. */
json_t *cgroup_services(const char *cgroup);
