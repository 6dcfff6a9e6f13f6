/* Engine profiles: the ones compiled in from rules/engines, and a user's. */
#pragma once

#include "lib/json.h"

#define DEFAULT_ENGINE "qwentts"
#define PROFILE_MAX MIB

json_t *profile_names(void); /* a new array */
bool profile_is_built_in(const char *name);
json_t *profile_built_in(const char *name); /* borrowed and as written, or NULL */

/* A new, valid profile, by name or from a file. Dies on any fault. */
json_t *profile_load(const char *name_or_path);

json_t *profile_backend(const json_t *profile, const char *backend);

/* A backend's own value for a key, or else the profile's. */
const char *profile_setting(const json_t *profile, const char *backend, const char *key);

/* Whether a known fault concerns this backend on this device, which is NULL for the CPU. */
bool fault_concerns(const json_t *fault, const char *backend, const json_t *device);
