#pragma once

#include "rules/plan/request.h"

/* A row for each service, and under a bad one its cause and fix. */
void status_print(FILE *f, const json_t *report, const struct request *request);

/* Whether a finding is about the service of that row. */
bool finding_is_of(const json_t *finding, const json_t *service);
