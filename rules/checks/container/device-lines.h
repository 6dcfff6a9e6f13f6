/* Results of the checks of single device mappings, for use by other rules. */
#pragma once

#include "rules/container/binding.h"

/*
 * True if the check of a single device mapping already reports why the container gets no device, or
 * that this cannot be determined.
 */
bool mapping_explains_absence(const struct binding *binding);
