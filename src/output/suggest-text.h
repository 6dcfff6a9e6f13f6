/* Suggested engines, for people to read. */
#pragma once

#include "rules/plan/request.h"

void suggest_print(FILE *f, const json_t *document, const struct request *request);

/* Prints only the best few that need no setup, with the commands for the first. */
void suggest_print_briefly(FILE *f, const json_t *engines, const struct request *request);
