#pragma once

#include "rules/plan/request.h"

void census_print(FILE *f, const json_t *census, const struct request *request);
