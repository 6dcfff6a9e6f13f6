/* The deciding questions that a report leaves open, each with the command that settles it. */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"

#define UNCHECKED_SURROUNDINGS "the mounts and ports, which a saved census does not hold"

/* `what` follows "Not checked:". `command` is a line for a shell, or NULL. */
void unchecked_add(json_t *report, const char *what, const char *command);

/* Adds what only a look into the image, or at the running engine, can tell. */
void unchecked_add_engine(json_t *report, const struct binding *binding, const char *engine);

/* Adds the model, if the engine needs one and none was given. */
void unchecked_add_model(json_t *report, const struct plan *plan);

/* Adds the speed, if the engine could have a forecast and has none. */
void unchecked_add_speed(json_t *report, const struct plan *plan);

/* Adds each finding that is unknown, or that was skipped and names what would settle it. */
void unchecked_add_findings(json_t *report);
