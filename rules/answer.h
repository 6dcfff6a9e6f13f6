/* From the findings about one service to its six answers. */
#pragma once

#include "lib/json.h"

/* Gives "obsoleted_by" to each finding that another rule's failure explains or overturns. */
void findings_mark_obsolete(const json_t *findings);

/*
 * A new object that has, by the key of each question:
 *   answer      "yes", "no" or "open"
 *   evidence    how a yes or a no is known, as basis_name() gives it
 *   rule        the rule that decided it, or that keeps it open
 *   summary     what that rule found, or null if none has looked
 *   settled_by  for an open question, the command that the rule names, or null
 */
json_t *answers_of(const json_t *findings);
