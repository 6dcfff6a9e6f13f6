/* The check of a container's command, for use by other rules. */
#pragma once

#include "rules/container/binding.h"
#include "rules/finding.h"

/*
 * Adds and returns a finding for the first file in the container's command that cannot be run.
 * Returns NULL if there is none.
 */
json_t *found_entrypoint_fault(const struct binding *binding, struct findings *out);
