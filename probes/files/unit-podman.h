/* A unit can give its Podman a configuration of its own, by modules, options and variables. */
#pragma once

#include "lib/json.h"

/*
 * A new census whose "podman" and "cdi" are as that unit's Podman finds them, and that shares all
 * else with `census`. NULL when the unit changes nothing.
 */
json_t *census_for_unit(const json_t *census, const json_t *unit, const char *user);
