#pragma once

#include "lib/json.h"

void report_print(FILE *f, const json_t *report, const json_t *args);

/* With NULL for `args`, never in colour. */
void finding_print(FILE *f, const json_t *finding, const json_t *args);
