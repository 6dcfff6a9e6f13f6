/* Other processes. They may exit at any moment, so no read here fails a probe. */
#pragma once

#include "lib/json.h"

char *process_read(int64_t pid, const char *file);

/* Sets pid, name, uid, unit, container, cgroup and host_bytes. Returns whether it is alive. */
bool process_describe(json_t *object, int64_t pid);

/* Seconds since the process started; negative when unknown. */
double process_age(int64_t pid);

/* The CPU time of a process and of the children that it has waited for, in microseconds. */
int64_t process_cpu_us(int64_t pid);

struct open_file {
	int64_t pid;
	const char *fd;
	const char *target; /* in that process's own view of the file system */
};

/*
 * Calls `visit` for every open file of the given pids, or with NULL of every process but this one.
 * Returns how many processes would not show their files.
 */
int64_t process_walk_files(const json_t *pids, void (*visit)(const struct open_file *, void *),
			   void *data);

/* Whether /proc hides other users' processes altogether. */
bool processes_hidden(void);
