#pragma once

#include "rules/container/binding.h"

/* Whether a rule about a single mapping says why no device comes in, or that it cannot tell. */
bool mapping_explains_absence(const struct binding *binding);
