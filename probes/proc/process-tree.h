/* The processes that make up a running engine, which may start more at any time. */
#pragma once

#include "lib/json.h"

struct process_tree {
	const char *cgroup;   /* of its service, or NULL */
	const json_t *roots;  /* pids, or NULL */
	int64_t excluded_pid; /* This program, which may itself descend from a root. */
	/* A cache between calls. It starts as NULL, and the caller frees it. */
	json_t *parents;
	bool frozen; /* Once filled, the cache is not brought up to date. */
};

/* A new array of the pids that are alive: the roots, those in the cgroup, and their descendants. */
json_t *process_tree_pids(struct process_tree *tree);
