/*
 * Starting a Python engine without a container. An image supplies the command line, the environment
 * and the working directory; on the host they come from the profile's "without_container" object.
 */
#pragma once

#include "rules/plan/plan.h"

/* Returns the profile's "without_container" object if it applies to the plan's program, else NULL.
 */
const json_t *no_container_settings(const struct plan *plan);

/* Returns the arguments that replace the profile's "args", or NULL. */
const json_t *no_container_arguments(const struct plan *plan);

/*
 * Returns --entrypoint, or the Python interpreter next to it if it is a launcher such as uvicorn.
 */
const char *no_container_program(const struct plan *plan);

/*
 * Returns --workdir. For an engine that runs from its source tree, the default is the directory
 * that contains the virtual environment. Returns NULL if the service needs no working directory.
 */
const char *no_container_directory(const struct plan *plan);
