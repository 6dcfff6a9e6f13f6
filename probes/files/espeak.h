/* Checks whether an engine that runs on the host can load eSpeak NG. */
#pragma once

#include "lib/json.h"

/*
 * Loads the host's eSpeak NG library in a child process, as an engine would, and returns a pooled
 * {found, error}. Returns {bundled} if `program` has the data of a built-in eSpeak next to it, and
 * NULL if the result is unknown. If the user named a `library`, that file is only read, never
 * loaded, and the result is {is_espeak}.
 */
json_t *espeak_observe(const char *program, const char *library, double timeout);
