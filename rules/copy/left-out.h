#pragma once

#include "rules/container/binding.h"

/* A pooled array of the settings of a service's unit that could stop it, and that no copy has. */
json_t *copy_unit_left_out(const struct binding *binding);
