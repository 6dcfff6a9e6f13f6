/* How to build the engine's image: the CMake options, and the packages for the base image. */
#pragma once

#include "rules/image/toolkit.h"
#include "rules/plan/plan.h"

/* Returns the entry of packages.json for a base image, or NULL. */
const json_t *build_family(const char *base);

/*
 * Returns a new object {base, run_base, install, pip_args, cmake_args[], build_packages[],
 * run_packages[], notes[]}. Returns NULL for a base image whose packages are not known. The lists
 * are empty for an engine with nothing to build.
 */
json_t *build_make(const struct plan *plan);

/*
 * Returns the arguments of "pip install" for the engine's framework, or NULL if no known wheel
 * suits the device.
 */
const char *build_pip_arguments(const struct plan *plan);

/* Returns a CMake option that is omitted because the GPU's architecture is unknown, or NULL. */
const char *build_option_left_out(const struct plan *plan);
