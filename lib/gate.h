/* The gate of a generated unit, whose options say what was deployed. */
#pragma once

#include "lib/json.h"

/* A new array of the gate's words; NULL for a unit that has none. */
json_t *gate_words(const json_t *unit);

/* The last value of an option such as "--device", in either spelling; else NULL. */
const char *argv_option(const json_t *argv, const char *option);
