/* Quoting and splitting of words, for the shell, unit files and Compose. */
#pragma once

#include "lib/json.h"

const char *shell_quote(const char *word);
const char *shell_join(const json_t *words);

/* Doubles % and $, which systemd expands in every line that Quadlet passes on. */
const char *unit_literal(const char *s);
const char *unit_quote(const char *word);
/* Quotes a word that was read from a unit, so % and $ keep their special meaning. */
const char *unit_requote(const char *word);
/* Quotes a word for a setting other than a command line, where $ is literal. */
const char *unit_plain_word(const char *word);

/* Doubles each $, so that Compose does not interpolate variables in the string. */
const char *compose_literal(const char *s);

/* Returns the string double-quoted for YAML, with $ escaped so that Compose does not expand it. */
const char *compose_quote(const char *s);

/* Returns the reason why a word cannot be written in a unit's command line, or NULL. */
const char *unit_word_fault(const char *word);

/*
 * Splits a line into a new array of words as a shell does, but without any expansion. Returns NULL
 * if a quote is not closed.
 */
json_t *shell_split(const char *line);
