/* Finds the lines of a Quadlet that a generated drop-in cannot override. */
#pragma once

#include "rules/plan/plan.h"

/*
 * Returns a new array of "FILE:LINE: TEXT", for each device or group of the installed unit that a
 * drop-in cannot reset.
 */
json_t *dropin_leftovers(const struct plan *plan);
