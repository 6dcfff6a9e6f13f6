#pragma once

#include "lib/json.h"

/*
 * Loads the host's own eSpeak NG in a child, as an engine would. Returns a pooled {found, error},
 * or {bundled} if `program` has the data of a built-in eSpeak beside it, or NULL if nothing is
 * known.
 * A `library` that the user has named is only read, never loaded; "is_espeak" says if it is one.
 */
json_t *espeak_observe(const char *program, const char *library, double timeout);
