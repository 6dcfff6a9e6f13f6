/* The plan that an existing service amounts to, for the rules about models and memory. */
#pragma once

#include "src/services/find.h"

/* Whether the options say something about the size of the engine. */
bool request_states_size(const struct request *request);

/*
 * Gives a pooled plan to each service whose engine or models are known. --model, --need and
 * --reserve apply to the chosen ones. The plan of one that cannot use its device has no backend.
 */
void services_add_plans(const struct services *services, const struct request *request);
