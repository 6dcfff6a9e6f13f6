/* Lists the settings of a service's unit that its temporary copy runs without. */
#pragma once

#include "rules/container/binding.h"

/*
 * Returns a pooled array of the unit's settings that could keep the real service from running, and
 * that are never applied to a copy.
 */
json_t *copy_unit_left_out(const struct binding *binding);
