#pragma once

#include "lib/json.h"

/* "; did you mean X?" for the one among `words` that a slip of the hand turns into `word`; else
 * NULL. */
const char *did_you_mean(const char *word, const json_t *words);
