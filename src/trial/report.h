/* Produces the report of verify and try. */
#pragma once

#include "rules/service/service.h"

/*
 * Runs the rules on the trial's observations and the service, prints the report, and returns the
 * exit status.
 */
int trial_report(const struct plan *plan, const struct service *watched);
