#pragma once

#include "lib/json.h"

/*
 * A new census with numbered stand-ins for the names of the host, its accounts, processes, units
 * and containers, and for every UUID. Equal names stay equal, so the rules find what they did.
 */
json_t *census_redact(const json_t *census);
