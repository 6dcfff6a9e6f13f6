#pragma once

#include "lib/json.h"

/*
 * A new census with numbered aliases for the names of the host, its accounts, processes, units and
 * containers, and for every UUID. Equal names stay equal, so the rules give the same findings.
 */
json_t *census_redact(const json_t *census);
