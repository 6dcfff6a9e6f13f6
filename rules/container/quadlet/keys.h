/* Which Podman knows which [Container] key. One that it does not know drops the whole unit. */
#pragma once

#include <stdbool.h>

#define QUADLET_SINCE "4.4"
#define QUADLET_DROPINS_SINCE "5.0"

/* The first version that has a key; NULL for one that none is known to have. */
const char *quadlet_key_since(const char *key);

/* An unknown version has only the oldest keys. */
bool quadlet_has_key(const char *podman_version, const char *key);
