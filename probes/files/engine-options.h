#pragma once

#include "lib/json.h"

/*
 * Looks for each of `words`, such as options, in the file of a program, which is not run. Returns a
 * pooled object of booleans, or NULL if the file cannot be read.
 */
json_t *usage_observe(const char *path, const json_t *words);
