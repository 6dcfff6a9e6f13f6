/* Prints the result of the fleet command as text: one row per host, then each problem once. */
#pragma once

#include "rules/plan/request.h"

void fleet_print(FILE *f, const json_t *fleet, const struct request *request);

/* Returns a host's first failure, else its first unknown, else its first warning, else NULL. */
const json_t *fleet_first_cause(const json_t *row);
