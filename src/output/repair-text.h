/* The parts of an audit's text that are about --fix. */
#pragma once

#include "lib/json.h"

/* What was changed, above the findings that remain. */
void repair_print_changes(FILE *f, const json_t *report);

/* What is left to do after a repair, or else a hint at what a repair would do. */
void repair_print_next_steps(FILE *f, const json_t *report);
