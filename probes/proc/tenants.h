#pragma once

#include "lib/json.h"

/*
 * Sets each device's "tenants" from the open files and fdinfo of the given pids, or with NULL of
 * all processes. Returns how many processes would not show their files.
 */
int64_t tenants_scan(json_t *census, const json_t *pids);
