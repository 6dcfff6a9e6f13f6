/* The effect of the few commands that a script computes its own words with. */
#pragma once

#include "lib/json.h"
#include "lib/truth.h"

/*
 * A pooled copy of the words from `first` on, or NULL if one of them is unknown, is a redirection,
 * or may be expanded into the names of files.
 */
json_t *shell_literal_words(const json_t *words, size_t first);

/* The output of "echo WORDS", or of "echo WORDS | tr A B" if `filter` has words; or NULL. */
const char *shell_echo_output(const json_t *echo, const json_t *filter);

/* The positional parameters after a command, given those before it. NULL stands for unknown. */
json_t *shell_parameters_after(json_t *before, const json_t *words, enum truth runs);
