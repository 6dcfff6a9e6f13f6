/* Emulates the few commands that shell scripts use to compute arguments: echo, tr and set. */
#pragma once

#include "lib/json.h"
#include "lib/truth.h"

/*
 * Returns a pooled array of the words from index `first` on. Returns NULL if any of them is
 * unknown, is a redirection, or may be subject to pathname expansion.
 */
json_t *shell_literal_words(const json_t *words, size_t first);

/*
 * Returns the output of "echo WORDS", or of "echo WORDS | tr A B" if `filter` is not empty. Returns
 * NULL if the output cannot be determined.
 */
const char *shell_echo_output(const json_t *echo, const json_t *filter);

/* Returns the positional parameters after a command, given those before it. NULL means unknown. */
json_t *shell_parameters_after(json_t *before, const json_t *words, enum truth runs);
