/* What services have logged in this boot. libsystemd reads it, in a child. */
#pragma once

#include "lib/json.h"

#define RUN_LINES_MAX 2000 /* From the start of a run, and as many from its end. */

/*
 * `wanted` is an array of {unit, uid, runs}; the uid is null for a unit of the system's, and `runs`
 * is how many of the latest to read. Returns a new array with the text of each, or NULL and why.
 */
json_t *journal_read(const json_t *wanted, double timeout, const char **ret_problem);
