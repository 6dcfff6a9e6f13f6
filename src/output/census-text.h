#pragma once

#include "lib/json.h"

void census_print(FILE *f, const json_t *census, const json_t *args);
