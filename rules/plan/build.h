/* How to build the engine's image: its CMake options and its base's packages. */
#pragma once

#include "rules/image/toolkit.h"
#include "rules/plan/plan.h"

/* The entry of packages.json for a base image, or NULL. */
const json_t *build_family(const char *base);

/*
 * A new {base, run_base, install, pip_args, cmake_args[], build_packages[], run_packages[],
 * notes[]}. It is NULL for a base whose packages are not known. The lists are empty for an engine
 * with nothing to build.
 */
json_t *build_make(const struct plan *plan);

/* What follows "pip install" for the engine's framework; NULL when no known wheel serves. */
const char *build_pip_arguments(const struct plan *plan);

/* A CMake option that cannot be given, since the device's architecture is unknown; else NULL. */
const char *build_option_left_out(const struct plan *plan);
