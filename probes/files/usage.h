#pragma once

#include "lib/json.h"

/*
 * Looks for each key of `options` in the usage text of a program, which is not run. Returns a
 * pooled object of booleans, or NULL if the file cannot be read.
 */
json_t *usage_observe(const char *path, const json_t *options);
