/* Which Python environment an install goes to, and which one the image's command will use. */
#pragma once

#include "rules/recipe/install.h"

#define SYSTEM_PYTHON "the system's Python"

/*
 * The directory of the environment, or SYSTEM_PYTHON. `activated` is the one that the shell has
 * activated, or NULL, and `on_path` is the result of environment_on_path().
 */
const char *install_target(const json_t *step, const struct install *install, const char *activated,
			   const char *on_path);

/* The environment that a step such as ". /venv/bin/activate" activates, or NULL. */
const char *activated_by(const json_t *step, const char *directory);

/* The first of the `known` environments whose programs are in a PATH, or SYSTEM_PYTHON. */
const char *environment_on_path(const char *path, const json_t *known);
