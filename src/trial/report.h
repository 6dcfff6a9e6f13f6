#pragma once

#include "rules/service/service.h"

/* Judges what a trial has observed together with the service, prints that, and returns the exit
 * status. */
int trial_report(const struct plan *plan, const struct service *watched);
