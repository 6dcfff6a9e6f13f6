/*
 * Determines which Python environment an install goes to, and which one the image's command uses.
 */
#pragma once

#include "rules/recipe/install.h"

#define SYSTEM_PYTHON "the system's Python"

/*
 * Returns the directory of the environment that an install goes to, or SYSTEM_PYTHON. `activated`
 * is the environment that the shell has activated, or NULL. `on_path` is the result of
 * environment_on_path().
 */
const char *install_target(const json_t *step, const struct install *install, const char *activated,
			   const char *on_path);

/* Returns the environment that a step such as ". /venv/bin/activate" activates, or NULL. */
const char *activated_by(const json_t *step, const char *directory);

/* Returns the first `known` environment whose bin directory is in `path`, or SYSTEM_PYTHON. */
const char *environment_on_path(const char *path, const json_t *known);
