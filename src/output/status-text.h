#pragma once

#include "rules/plan/request.h"

/* A row for each service, and under a bad one its cause and fix. */
void status_print(FILE *f, const json_t *report, const struct request *request);
