/* Prints the report of the status command as text. */
#pragma once

#include "rules/plan/request.h"

/*
 * Prints a table row for each service, followed by its answers and any problems with their fixes.
 */
void status_print(FILE *f, const json_t *report, const struct request *request);
