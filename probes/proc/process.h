/*
 * Reads other processes' entries in /proc. A process may exit at any moment, so a failed read here
 * never fails a probe.
 */
#pragma once

#include "lib/json.h"

char *process_read(int64_t pid, const char *file);

/* Returns a process's program and first two arguments, enough to show what an interpreter runs. */
const char *process_command(int64_t pid);

/*
 * Sets pid, name, uid, unit, container, cgroup and host_bytes in `object`. Returns true if the
 * process is alive.
 */
bool process_describe(json_t *object, int64_t pid);

/* Seconds since the process started; negative when unknown. */
double process_age(int64_t pid);

/* The CPU time of a process and of the children that it has waited for, in microseconds. */
int64_t process_cpu_us(int64_t pid);

struct open_file {
	int64_t pid;
	const char *fd;
	const char *target; /* the path in that process's mount namespace */
};

/*
 * Calls `visit` for every open file of the given pids, or of every other process if `pids` is NULL.
 * Returns the number of processes whose open files cannot be read for lack of permission.
 */
int64_t process_walk_files(const json_t *pids, void (*visit)(const struct open_file *, void *),
			   void *data);

/* Whether /proc is mounted with hidepid, which hides other users' processes. */
bool processes_hidden(void);

/*
 * Returns a new array of the NAME=VALUE environment variables that a process was started with. The
 * array is empty if they cannot be read.
 */
json_t *process_environment(int64_t pid);

/* True if an absolute path is known not to exist in a process's root directory. */
bool process_lacks_path(int64_t pid, const char *path);

/*
 * Returns when a process started, in clock ticks since boot, or UNKNOWN if it has exited or is
 * hidden.
 */
int64_t process_start_ticks(int64_t pid);
