/* Parts of a Compose project, written so that they mean the same in another directory. */
#pragma once

#include "lib/json.h"

/*
 * A new JSON value for a node at a path of keys, such as "build.context". Relative paths become
 * absolute, and all else stays as it was written. `uses` gets the variables that it refers to.
 */
json_t *compose_relocated(const json_t *node, const char *path, const char *home, json_t *uses);
