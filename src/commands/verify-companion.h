/* The second process of an engine that has one, such as the language model behind Orpheus. */
#pragma once

#include "probes/proc/process-tree.h"
#include "rules/container/container.h"
#include "rules/plan/plan.h"

/*
 * Finds it by --companion, or else by the URL that the engine's unit gives it. `unit` may be NULL.
 * Returns whether the tree has a process.
 */
bool companion_find(const struct plan *plan, const struct container *unit, double timeout,
		    struct process_tree *ret_tree);
