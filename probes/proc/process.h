/* Other processes. They may exit at any moment, so no read here fails a probe. */
#pragma once

#include "lib/json.h"

char *process_read(int64_t pid, const char *file);

/* The program of a process and its first two arguments, which name an interpreter's script. */
const char *process_command(int64_t pid);

/* Sets pid, name, uid, unit, container, cgroup and host_bytes. Returns whether it is alive. */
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
 * Calls `visit` for every open file of the given pids, or with NULL of every process but this one.
 * Returns the number of processes whose open files may not be read.
 */
int64_t process_walk_files(const json_t *pids, void (*visit)(const struct open_file *, void *),
			   void *data);

/* Whether /proc is mounted with hidepid, which hides other users' processes. */
bool processes_hidden(void);

/* A new array of the NAME=VALUE that a process was started with. Empty if that cannot be read. */
json_t *process_environment(int64_t pid);

/* Whether an absolute path is known not to exist for a process. */
bool process_lacks_path(int64_t pid, const char *path);

/* When it started, in clock ticks since the boot. UNKNOWN if it has ended, or cannot be seen. */
int64_t process_start_ticks(int64_t pid);
