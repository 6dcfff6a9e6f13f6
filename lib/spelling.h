/* Suggests corrections for mistyped words. */
#pragma once

#include "lib/json.h"

/*
 * Returns "; did you mean X?" for the entry of `words` closest to `word`, or NULL if none is close.
 */
const char *did_you_mean(const char *word, const json_t *words);
