/* Advice on stopping and removing the service that a migration replaces. */
#pragma once

#include "rules/container/binding.h"

/* A sentence with the command to run, for a new unit of that name; NULL if nothing is needed. */
const char *retirement_advice(const struct binding *source, const char *unit);
