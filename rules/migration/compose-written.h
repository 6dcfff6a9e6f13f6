/* Rewrites parts of a Compose project so that they keep their meaning in another directory. */
#pragma once

#include "lib/json.h"

/*
 * Returns a new JSON value for the YAML node at a key path such as "build.context". Relative paths
 * become absolute, and everything else stays as written. `uses` receives the environment variables
 * that the value refers to.
 */
json_t *compose_relocated(const json_t *node, const char *path, const char *home, json_t *uses);
