/* From a container that exists to the request that makes its like, with the device lines put right.
 */
#pragma once

#include "rules/container/binding.h"

/* First what decides the plan: engine, device, models and ports. `given` are the flags. */
struct request carry_plan(const struct binding *binding, const struct request *given);

/*
 * Then whatever the container has beyond what that plan `makes`, which may be NULL. What cannot be
 * carried is added to `left`, as {file, line, what}.
 */
void carry_rest(struct request *request, const struct binding *binding,
		const struct container *makes, json_t *left);
