/*
 * The simple commands of a shell script, as far as they can be read without running it. A branch
 * that is known not to run is left out (see shell/flow.h), and every other counts as taken.
 *
 *   command  {line, words[]}       from the program's name on, with assignments[] apart; it is
 *                                  "conditional" if it may not run, or if a variable may not be
 * set; "expanded" if its words may come from a loop or from "$@" word     {value, line, open} open:
 * part of it comes from something that is not known; it has "redirection", an offset, if it
 * contains an unquoted < or >
 */
#pragma once

#include "lib/json.h"

struct script_scope {
	json_t *variables; /* strings; null when not set, false when unknown */
	int64_t budget;	   /* bytes that may yet be substituted; after that all is unknown */

	/* When a variable of `watched` is first used, its entry gets the line and moves to `used`.
	 */
	json_t *watched, *used;
};

/* A new array of commands, with those of any sh -c. `line` is the first one's number. */
json_t *script_commands(const char *script, int64_t line, struct script_scope *scope);

/* A new array of words, where ; | and # mean nothing and no substitution is split. */
json_t *script_words(const char *s, int64_t line, struct script_scope *scope);

/* Sets the variable of a NAME=value word. False when the word is not one. */
bool script_assign(json_t *variables, const json_t *word);

/* Whether a program is a shell. */
bool script_is_shell(const char *program);

struct script_operands {
	json_t *words;	 /* The words that the program receives, its name included. */
	json_t *outputs; /* The files that its output is redirected to, as strings. */
};

/* Separates the redirections of a command from its other words. The results are pooled. */
struct script_operands script_operands(const json_t *command);
