/* Runs one temporary copy of a service for "try", from its start to its removal. */
#pragma once

#include "src/trial/copy.h"
#include "src/trial/servers.h"

/*
 * Starts the copy, waits for it to listen, sends the speech requests, and removes it. Stores the
 * observations in the plan, and the copy's state and log in the service.
 */
void trial_run_copy(struct side_copy *side, const struct plan *plan, struct servers *servers);
