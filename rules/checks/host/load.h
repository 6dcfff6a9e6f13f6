/* Detects load and heat that would distort timings. */
#pragma once

#include "lib/json.h"

/*
 * Return the reason why timings would be inconclusive, such as a high load average or a hot sensor,
 * or NULL if there is none.
 */
const char *load_from_others(const json_t *host);
const char *load_from_heat(const json_t *host, const json_t *device);
