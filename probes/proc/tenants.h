#pragma once

#include "lib/json.h"

/*
 * Sets each device's "tenants" from the open files and fdinfo of the given pids, or with NULL of
 * all processes. Returns the number of processes whose open files may not be read.
 */
int64_t tenants_scan(json_t *census, const json_t *pids);
