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
 * Sets the verdict, prints the report, and returns the exit status. A report that judged nothing,
 * or whose "proven" is false, is not ready even if nothing failed.
 */
int report_output(const struct request *request, json_t *report);
