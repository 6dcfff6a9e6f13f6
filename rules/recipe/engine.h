/* Recognizes the engine that a Containerfile builds, using "engines" in dependencies.json. */
#pragma once

#include "rules/framework/stack.h"

/*
 * Returns the profile of the engine, or NULL. `names` is any text that names the project, and
 * `stack` is what it installs. A library that many servers use is never enough by itself.
 */
const json_t *engine_of_recipe(const char *names, const struct stack *stack);

/* Like engine_of_recipe(), for a Compose service that has a "build" key. */
const json_t *engine_of_build(const struct container *container, const json_t *census);
