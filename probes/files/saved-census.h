#pragma once

#include "lib/json.h"

/* Reads a saved census, or dies. */
json_t *census_load(const char *path);
