/* Reads what services have logged since boot, using libsystemd in a child process. */
#pragma once

#include "lib/json.h"

#define RUN_LINES_MAX 2000 /* Lines read from the start of a run, and also from its end. */

/*
 * Returns a new array with the log text of each element of `wanted`, an array of {unit, uid, runs}.
 * "uid" is null for a system unit, and "runs" is how many of the latest invocations to read. On
 * failure, returns NULL and sets `ret_problem`.
 */
json_t *journal_read(const json_t *wanted, double timeout, const char **ret_problem);
