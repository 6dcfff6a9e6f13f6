/* Dry-runs the host's Quadlet generator to check that it accepts each unit. */
#pragma once

#include "lib/json.h"

/*
 * Sets "generator": {accepted, reason} in each unit (see probes/files/audited.h) that the generator
 * accepts or rejects. `service` is the census's entry for the units' account. Does nothing if the
 * generator is not installed.
 */
void generator_ask(const json_t *units, const json_t *service, double timeout);
