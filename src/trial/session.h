#pragma once

#include "src/trial/copy.h"
#include "src/trial/servers.h"

/*
 * Starts the copy, waits for it, has it speak, and removes it. The observations go into the plan,
 * and its state and its log into the service.
 */
void trial_run_copy(struct side_copy *side, const struct plan *plan, struct servers *servers);
