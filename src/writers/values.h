/* Computes the values that fill in the templates. */
#pragma once

#include "rules/plan/plan.h"

/*
 * Returns a new object with every value that the files in quadlet-templates/ use. Exits on bad
 * usage.
 */
json_t *template_values(const struct plan *plan);
