#pragma once

#include "lib/json.h"

/* Reads a saved census and validates it against its schema. Exits when it is unusable. */
json_t *census_load(const char *path);
