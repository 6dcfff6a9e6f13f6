/* Advice on stopping and removing the service that a migration replaces. */
#pragma once

#include "rules/container/binding.h"

/*
 * Returns advice on retiring the old service, including the command to run; NULL if none is needed.
 * `unit` is the name of the new unit.
 */
const char *retirement_advice(const struct binding *source, const char *unit);
