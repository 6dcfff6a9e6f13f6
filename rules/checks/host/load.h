#pragma once

#include "lib/json.h"

/* Why timings taken on this host, or this device, would be inconclusive; else NULL. */
const char *load_from_others(const json_t *host);
const char *load_from_heat(const json_t *host, const json_t *device);
