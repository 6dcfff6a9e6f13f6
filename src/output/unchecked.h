/*
 * Builds a report's "Not checked" list: the important things that could not be determined, each
 * with the command that would check it.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"

#define UNCHECKED_SURROUNDINGS "the mounts and ports, which a saved census does not record"

/* Adds an entry. `what` is printed after "Not checked:". `command` is a shell command, or NULL. */
void unchecked_add(json_t *report, const char *what, const char *command);

/* Adds entries for the image and the running service, which need --probe-image and verify. */
void unchecked_add_engine(json_t *report, const struct binding *binding, const char *engine);

/* Adds an entry for the model, if the engine needs one and none was given. */
void unchecked_add_model(json_t *report, const struct plan *plan);

/* Adds an entry for the speed, if the engine's speed can be forecast but no forecast was made. */
void unchecked_add_speed(json_t *report, const struct plan *plan);

/*
 * Adds an entry for each unknown finding, and each skipped one that names a command to decide it.
 */
void unchecked_add_findings(json_t *report);
