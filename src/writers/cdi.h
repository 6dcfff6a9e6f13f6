/* Writes a Container Device Interface (CDI) spec for the device of a plan. */
#pragma once

#include "rules/plan/plan.h"

/*
 * Returns the spec as JSON text. Exits with an error if the plan uses the CPU, or a device that
 * needs driver libraries as well as device nodes.
 */
const char *cdi_spec_text(const struct plan *plan);
