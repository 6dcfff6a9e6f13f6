#pragma once

#include "rules/plan/plan.h"

/* A new object with every value that the files in quadlet-templates/ name. Dies on bad usage. */
json_t *template_values(const struct plan *plan);
