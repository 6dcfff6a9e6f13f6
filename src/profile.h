/* The profile that --engine names. */
#pragma once

#include "rules/plan/profile.h"

/* A new reference to a valid profile, built in or from a file. Dies on any fault. */
json_t *profile_load(const char *name_or_path);
