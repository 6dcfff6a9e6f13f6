#pragma once

#include "rules/plan/request.h"

void fleet_print(FILE *f, const json_t *fleet, const struct request *request);

/* A host's first failure, or else the first thing that is unknown or warned of. May be NULL. */
const json_t *fleet_first_cause(const json_t *row);
