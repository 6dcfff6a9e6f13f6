/* Builds and outputs the report of check, audit, try, verify and status. */
#pragma once

#include "rules/plan/plan.h"
#include "src/options.h"

/* Returns a new report that holds a reference to `findings`. `plan` may be NULL. */
json_t *report_make(const struct plan *plan, json_t *findings);

/*
 * Adds every device to the report, with the reason why it can or cannot run the engine. `focused`
 * is true if only the device selected by --device was probed.
 */
void report_add_candidates(json_t *report, const struct plan *plan, bool focused);

size_t report_count(const json_t *report, const char *status);
bool report_judged_nothing(const json_t *report);

/*
 * Sets the report's verdict, and returns true if it is "ready". A report in which nothing was
 * checked, or whose "proven" is false, is not ready even if nothing failed.
 */
bool report_conclude(const struct request *request, json_t *report);

/*
 * Both functions set the verdict, print the report and return the exit status. status_output()
 * returns success even if there was nothing to check.
 */
int report_output(const struct request *request, json_t *report);
int status_output(const struct request *request, json_t *report);
