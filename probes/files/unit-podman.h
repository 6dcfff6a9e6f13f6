/*
 * Applies the Podman configuration that a Quadlet sets for itself through containers.conf modules,
 * GlobalArgs= and environment variables.
 */
#pragma once

#include "lib/json.h"

/*
 * Returns a new census whose "podman" and "cdi" reflect the unit's Podman configuration. All other
 * members are shared with `census`. Returns NULL if the unit changes nothing.
 */
json_t *census_for_unit(const json_t *census, const json_t *unit, const char *user);
