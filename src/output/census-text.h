/* Prints a census as human-readable text. */
#pragma once

#include "rules/plan/request.h"

void census_print(FILE *f, const json_t *census, const struct request *request);

/* Prints a table with one line for each device. */
void census_print_devices_briefly(FILE *f, const json_t *devices);
