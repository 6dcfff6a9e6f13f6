#pragma once

#include "rules/container/binding.h"
#include "rules/finding.h"

/* Adds a finding for the first file of the container's command that cannot run; else NULL. */
json_t *found_entrypoint_fault(const struct binding *binding, struct findings *out);
