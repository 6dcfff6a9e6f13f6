/*
 * The one place that hides secrets. A value is private because of where it came from, which the
 * code that reads it reports with secret_register(). Names and shapes are a second line of defense,
 * for what was typed on a command line, left in a public file, or pasted in a log.
 */
#pragma once

#include "lib/json.h"

#define SECRET_MARK "(secret)"

/* Whether the value of a variable or an option is a credential, by its name or its shape. */
bool secret_is_evident(const char *name, const char *value);

/* Whether a value is a switch, a number, a path, a plain URL, or a word of this program's own. */
bool secret_is_ruled_out(const char *value);

/* Remembers a private value for the rest of the run. `name` is its variable or option, or "". */
void secret_register(const char *name, const char *value);

/*
 * Hides the secrets in text of this program's own. A private value that could be an ordinary word
 * is hidden only after its name, so that a password such as "kokoro" changes no other text.
 */
const char *secret_hide(const char *s);
void secret_hide_in_tree(json_t *tree);

/* Hides more, in text that is quoted from a log or a user's file. Call it before cutting that. */
const char *secret_hide_quoted(const char *s);

/* Whether there is a credential anywhere in a piece of the user's text. */
bool secret_is_within(const char *s);
