/* Looks at what a container needs of this machine beyond the census: its paths and its ports. */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"

/* A pooled object for the `seen` of struct surroundings. */
json_t *surroundings_observe(const struct container *container, const struct host *host);

/*
 * Adds the same for the planned container to the plan's observations, if it is for this machine.
 * The runtime is asked whether its name is taken, and about its image if `with_image` is set.
 */
void surroundings_observe_plan(struct plan *plan, bool with_image);

/* Looks for the host's eSpeak, if the plan's engine will load that. */
void surroundings_observe_espeak(struct plan *plan);
