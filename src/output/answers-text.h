/* Prints the answers to the six questions about one service as text. */
#pragma once

#include "rules/plan/request.h"

/* Prints the heading with a service's name, image and device. */
void answers_print_heading(FILE *f, const json_t *row);

/* Prints one line for each question, and one for each visible finding, followed by its fix. */
void answers_print(FILE *f, const json_t *report, const json_t *row, const struct request *request);

/*
 * Returns the command that would decide the first undecided question of any service, or NULL. The
 * question whether the service speaks is not considered.
 */
const char *answers_next_command(const json_t *report);
