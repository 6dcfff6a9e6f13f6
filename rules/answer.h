/* Derives the answers to the six questions (see question.h) from the findings about one service. */
#pragma once

#include "lib/json.h"

/*
 * Sets "obsoleted_by" on each finding that is explained or invalidated by the failure of another
 * rule.
 */
void findings_mark_obsolete(const json_t *findings);

/*
 * Returns a new object with one member per question, each of which has:
 *   answer      "yes", "no" or "open" (undecided)
 *   evidence    how a yes or a no is known, as returned by basis_name()
 *   rule        the rule that decided the answer, or that keeps it undecided
 *   summary     the message of that rule's finding, or null if no rule applied
 *   settled_by  for an undecided question, the command that would decide it, or null
 */
json_t *answers_of(const json_t *findings);
