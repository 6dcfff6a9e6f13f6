/* Prints the parts of the audit report that concern --fix. */
#pragma once

#include "lib/json.h"

/* Prints the changes that --fix made. They appear above the remaining findings. */
void repair_print_changes(FILE *f, const json_t *report);

/* Prints the manual steps left after --fix or, without --fix, how many findings it could repair. */
void repair_print_next_steps(FILE *f, const json_t *report);
