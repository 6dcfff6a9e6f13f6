#pragma once

#include "lib/json.h"

/* Reads a saved census and validates it against its schema. Exits when it is unusable. */
json_t *census_load(const char *path);

/* The same, but a bad file is NULL and a line that names it. */
json_t *census_read(const char *path, const char **ret_problem);
