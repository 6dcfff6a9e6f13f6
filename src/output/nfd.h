/* A census as a feature file of Kubernetes' Node Feature Discovery. */
#pragma once

#include "lib/json.h"

void census_nfd(FILE *f, const json_t *census);

/* Why this census would lack labels that the next one may have; or NULL. */
const char *nfd_gap(const json_t *census, bool woken);
