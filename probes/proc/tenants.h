/* Finds the processes that have each device open. */
#pragma once

#include "lib/json.h"

/*
 * Sets each device's "tenants" from the open files and fdinfo of the given pids, or of all
 * processes if `pids` is NULL. Returns the number of processes whose open files cannot be read.
 */
int64_t tenants_scan(json_t *census, const json_t *pids);
