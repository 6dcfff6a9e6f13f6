/* Quoting and splitting of words, for the shell, unit files and Compose. */
#pragma once

#include "lib/json.h"

const char *shell_quote(const char *word);
const char *shell_join(const json_t *words);

/* Doubles % and $, which systemd expands in every line that Quadlet passes on. */
const char *unit_literal(const char *s);
const char *unit_quote(const char *word);
const char *unit_requote(const char *word); /* as it was read, so that % and $ keep their meaning */
const char *unit_plain_word(const char *word); /* outside a command line, where $ is itself */

/* Doubles $, so that Compose finds no variable in a string. */
const char *compose_literal(const char *s);

/* A string in YAML's double quotes, in which Compose finds no variable. */
const char *compose_quote(const char *s);

/* Why a word cannot be written in a unit's command line, or NULL. */
const char *unit_word_fault(const char *word);

/* Splits as a shell does, expanding nothing. A new array, or NULL for an open quote. */
json_t *shell_split(const char *line);
