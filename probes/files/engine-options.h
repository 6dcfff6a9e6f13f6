/* Checks which command-line options an engine's binary mentions. */
#pragma once

#include "lib/json.h"

/*
 * Searches the binary at `path` for each of `words`, such as option names, without running it.
 * Returns a pooled object that maps each word to a boolean, or NULL if the file cannot be read.
 */
json_t *binary_find_words(const char *path, const json_t *words);
