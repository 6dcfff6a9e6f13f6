/* What changed between two censuses of one host, and what that means for a deployment. */
#pragma once

#include "lib/json.h"

/*
 * A new {changes[], uncompared[]}. A change is {what, device, old, new, action, meaning}. What only
 * one census could see is {what, device} in `uncompared`, and no change.
 */
json_t *census_diff(const json_t *old, const json_t *new);
