/* Derives a plan from an existing service, so that the model and memory rules can run on it. */
#pragma once

#include "src/services/find.h"

/* True if --model, --need or --reserve was given. */
bool request_states_size(const struct request *request);

/*
 * Attaches a pooled plan to each service whose engine or models are known. --model, --need and
 * --reserve apply to the services marked `chosen`. If a service cannot use its device, its plan has
 * no backend.
 */
void services_add_plans(const struct services *services, const struct request *request);
