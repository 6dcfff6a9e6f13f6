/* Tracks the processes of a running engine, which may start more at any time. */
#pragma once

#include "lib/json.h"

struct process_tree {
	const char *cgroup;  /* The service's cgroup, or NULL. */
	const json_t *roots; /* Array of the topmost pids, or NULL. */
	/* This program's pid, since it may itself descend from one of `roots`. */
	int64_t excluded_pid;
	/* Cache of each process's parent pid. Starts as NULL; the caller frees it. */
	json_t *parents;
	bool frozen; /* If set, `parents` is filled once and never updated. */
};

/* Returns a new array of the live pids: the roots, those in the cgroup, and their descendants. */
json_t *process_tree_pids(struct process_tree *tree);
