/*
 * Hides secrets in all output. A value is private mainly because of where it came from, and the
 * code that reads such a value calls secret_register(). Recognizing secrets by name or format is a
 * second line of defense, for those typed on a command line, left in a public file or pasted in a
 * log.
 */
#pragma once

#include "lib/json.h"

#define SECRET_MARK "(secret)"

/* True if an environment variable or option holds a credential, going by its name or its value. */
bool secret_is_evident(const char *name, const char *value);

/*
 * True if a value is clearly not a secret: a boolean, a number, a path, a plain URL, or text from
 * the built-in data files and engine profiles.
 */
bool secret_is_harmless_value(const char *value);

/*
 * Registers a private value for the rest of the run. `name` is the environment variable or option
 * that holds the value, or "".
 */
void secret_register(const char *name, const char *value);

/*
 * Hides the secrets in text that this program generated. A private value that could be an ordinary
 * word is hidden only where it follows its name, so that a password such as "kokoro" does not
 * affect other text.
 */
const char *secret_hide(const char *s);
void secret_hide_in_tree(json_t *tree);

/*
 * A stricter secret_hide() for text quoted from a log or a user's file. Call it before truncating
 * the text.
 */
const char *secret_hide_quoted(const char *s);

/* True if the user's text contains a credential anywhere. */
bool secret_is_within(const char *s);
