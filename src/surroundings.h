/* Observes the host paths and ports that a container needs, which the census does not record. */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"

/*
 * Returns a pooled object that describes the container's paths and ports. It is used as the `seen`
 * member of struct surroundings.
 */
json_t *surroundings_observe(const struct container *container, const struct host *host);

/*
 * Observes the paths and ports of the planned container, and stores them in the plan's
 * observations. Does nothing for a saved census. Also asks the runtime whether the container's name
 * is taken and, if `with_image` is set, about its image.
 */
void surroundings_observe_plan(struct plan *plan, bool with_image);

/* Looks for eSpeak on the host, if the plan's engine will load the host's copy. */
void surroundings_observe_espeak(struct plan *plan);
