/* Implements try --reference cpu, which sends the same requests to a second copy on the CPU. */
#pragma once

#include "src/trial/copy.h"
#include "src/trial/servers.h"

/*
 * Adds the observations "reference" and "reference_transcriber" to the plan. `servers` must be the
 * unmodified result of servers_from(). The first copy must already be removed, so that the two
 * never compete for memory.
 */
void trial_run_cpu_reference(const struct side_copy *first, const struct plan *plan,
			     struct servers servers);
