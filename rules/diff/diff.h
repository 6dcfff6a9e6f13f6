/* Compares two censuses of one host, and says what each change means for a deployment. */
#pragma once

#include "lib/json.h"

/*
 * Returns a new object {changes[], uncompared[]}. A change is {what, device, old, new, action,
 * meaning}. A value that is unknown in one census is not a change, and is listed in `uncompared` as
 * {what, device}.
 */
json_t *census_diff(const json_t *old, const json_t *new);
