/*
 * Records which Podman version supports each [Container] key. Quadlet skips the whole unit if it
 * has an unsupported key.
 */
#pragma once

#include "lib/formats/unit.h"

#define QUADLET_SINCE "4.4"
#define QUADLET_DROPINS_SINCE version_threshold("podman_quadlet_dropins")

/* Returns the first Podman version that supports a key, or NULL for an unknown key. */
const char *quadlet_key_since(const char *key);

/* True if a Podman version supports a key. An unknown version supports only the original keys. */
bool quadlet_has_key(const char *podman_version, const char *key);

/*
 * These return how a key's value is split into words, and whether repeated lines accumulate instead
 * of replacing each other.
 */
enum unit_syntax quadlet_key_syntax(const char *key);
bool quadlet_key_repeats(const char *key);

/* Returns a new array of the entries under [Container] that no later line replaces or resets. */
json_t *quadlet_entries_in_effect(const json_t *unit);
