/* Loads a census that was saved as a JSON file. */
#pragma once

#include "lib/json.h"

/* Reads a saved census and validates it against its schema. Exits when it is unusable. */
json_t *census_load(const char *path);

/* Like census_load(), but for an unusable file returns NULL and a message that names the file. */
json_t *census_read(const char *path, const char **ret_problem);
