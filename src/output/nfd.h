/* Prints a census as a feature file for Kubernetes Node Feature Discovery (NFD). */
#pragma once

#include "lib/json.h"

void census_nfd(FILE *f, const json_t *census);

/*
 * Returns why labels would be missing from this census (a failed probe or a sleeping device), or
 * NULL if it is complete.
 */
const char *nfd_gap(const json_t *census, bool woken);
