/* The second process of an engine that has one, such as the language model behind Orpheus. */
#pragma once

#include "probes/proc/process-tree.h"
#include "rules/plan/plan.h"
#include "rules/service/service.h"

/*
 * Returns its processes, or a tree without roots. It is found by --companion, or else by the URL
 * that the engine's definition gives for it.
 */
struct process_tree companion_processes(const struct plan *plan, const struct service *engine,
					double timeout);
