/* The report that check, audit and verify print. */
#pragma once

#include "rules/plan/plan.h"
#include "src/options.h"

/* A new report, which shares `findings`. `plan` may be NULL. */
json_t *report_make(const struct plan *plan, json_t *findings);

/*
 * Adds every device, and why it can or cannot host the engine. `focused` says that only the named
 * device was probed.
 */
void report_add_candidates(json_t *report, const struct plan *plan, bool focused);

size_t report_count(const json_t *report, const char *status);
bool report_judged_nothing(const json_t *report);

/*
 * Sets the verdict, and returns whether it is ready. A report that judged nothing, or whose
 * "proven" is false, is not ready even if nothing failed.
 */
bool report_conclude(const struct request *request, json_t *report);

/* These conclude and print a report, and return the exit status. To status, finding nothing is no
 * fault. */
int report_output(const struct request *request, json_t *report);
int status_output(const struct request *request, json_t *report);
