/* Loads the engine profile that --engine names. */
#pragma once

#include "rules/plan/profile.h"

/* Returns a new reference to a valid profile, built in or read from a file. Exits on any error. */
json_t *profile_load(const char *name_or_path);
