/* Looks at what a container needs of this machine beyond the census: its paths and its ports. */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"

/* A pooled object for the `seen` of struct surroundings. */
json_t *surroundings_observe(const struct container *container, const struct host *host);

/* Adds the same for the planned container to the plan's observations, if it is for this machine. */
void surroundings_observe_plan(struct plan *plan);

/* Asks the runtime for an existing container with this one's name, and adds it to `seen`. */
void surroundings_add_namesake(json_t *seen, const struct container *container,
			       const struct host *host, const struct request *request);
