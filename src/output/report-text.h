#pragma once

#include "rules/plan/request.h"

void report_print(FILE *f, const json_t *report, const struct request *request);

/* With NULL for `request`, never in colour. */
void finding_print(FILE *f, const json_t *finding, const struct request *request);
bool finding_is_shown(const json_t *finding, const struct request *request);

/* A report's last line. */
void unchecked_print(FILE *f, const json_t *report);
