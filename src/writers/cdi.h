/* A Container Device Interface spec for the device of a plan. */
#pragma once

#include "rules/plan/plan.h"

/* Dies if the device is not one that nodes alone can pass. */
const char *cdi_spec_text(const struct plan *plan);
