/* The six lines of one service, for people. */
#pragma once

#include "rules/plan/request.h"

/* The line that names a service, its image and its device. */
void answers_print_heading(FILE *f, const json_t *row);

/* A line for each question, and for each finding that is shown a further one with its fix. */
void answers_print(FILE *f, const json_t *report, const json_t *row, const struct request *request);

/* The command that settles what keeps the first of the services from being ready, or NULL. */
const char *answers_next_command(const json_t *report);
