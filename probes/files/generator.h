/* Asks this host's own Quadlet generator, in a dry run, whether it makes a service of each unit. */
#pragma once

#include "lib/json.h"

/*
 * Gives each of the units of probes/files/audited.h on which the generator has a verdict a
 * "generator": {accepted, reason}. `service` is the census's entry for their account. A host with
 * no generator gives none.
 */
void generator_ask(const json_t *units, const json_t *service, double timeout);
