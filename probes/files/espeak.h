#pragma once

#include "lib/json.h"

/*
 * Loads the host's own eSpeak NG in a child, as an engine would. Returns a pooled {found, error},
 * or {bundled} if `program` has the data of a built-in eSpeak beside it, or NULL if nothing is
 * known.
 */
json_t *espeak_observe(const char *program, double timeout);
