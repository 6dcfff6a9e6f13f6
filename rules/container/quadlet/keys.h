/* Which Podman knows which [Container] key. One that it does not know drops the whole unit. */
#pragma once

#include "lib/formats/unit.h"

#define QUADLET_SINCE "4.4"
#define QUADLET_DROPINS_SINCE version_threshold("podman_quadlet_dropins")

/* The first version that has a key; NULL for one that none is known to have. */
const char *quadlet_key_since(const char *key);

/* An unknown version has only the oldest keys. */
bool quadlet_has_key(const char *podman_version, const char *key);

/* How a key's value is cut into words, and whether its lines add up instead of replacing each
 * other. */
enum unit_syntax quadlet_key_syntax(const char *key);
bool quadlet_key_repeats(const char *key);

/* A new array of the entries under [Container] that no later line replaces or resets. */
json_t *quadlet_entries_in_effect(const json_t *unit);
