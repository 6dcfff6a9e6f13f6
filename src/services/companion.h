/* Finds an engine's second process, such as the language model server that Orpheus uses. */
#pragma once

#include "probes/proc/process-tree.h"
#include "rules/plan/plan.h"
#include "rules/service/service.h"

/*
 * Returns the processes of the engine's companion, or a tree without roots if none is found. The
 * companion is identified by --companion, or else by its URL in the engine's environment.
 */
struct process_tree companion_processes(const struct plan *plan, const struct service *engine,
					double timeout);
