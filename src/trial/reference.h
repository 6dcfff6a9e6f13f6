/* try --reference cpu: a second copy of the service, on the CPU, that is asked as the first was. */
#pragma once

#include "src/trial/copy.h"
#include "src/trial/servers.h"

/*
 * Adds the observations "reference" and "reference_transcriber" to the plan. `servers` must be as
 * servers_from() made them. The first copy must be gone, so that the two never share the memory.
 */
void trial_run_cpu_reference(const struct side_copy *first, const struct plan *plan,
			     struct servers servers);
