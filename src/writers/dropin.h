#pragma once

#include "rules/plan/plan.h"

/* A new array of "FILE:LINE: TEXT": what the installed unit passes that a drop-in cannot undo. */
json_t *dropin_leftovers(const struct plan *plan);
