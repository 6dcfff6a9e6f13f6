/*
 * Extracts the simple commands of a shell script, as far as possible without running it. Branches
 * that are known not to run are omitted (see flow.h), and all others are included.
 *
 *   command  line
 *            words[]        the program name and its arguments
 *            assignments[]  the NAME=value words before the program name
 *            conditional    true if the command, or an earlier assignment, may not run
 *            expanded       true if the words may come from a loop or from "$@"
 *   word     value, line
 *            open           true if part of the value is unknown
 *            redirection    offset of the first unquoted < or >, if there is one
 */
#pragma once

#include "lib/json.h"

struct script_scope {
	json_t *variables; /* values by name: a string, null if unset, or false if unknown */
	/* Bytes left for substitutions. Once it runs out, every substitution is unknown. */
	int64_t budget;

	/*
	 * On the first use of a variable in `watched`, its entry gets a "line" and moves to `used`.
	 */
	json_t *watched, *used;
};

/*
 * Returns a new array of the script's commands, including those inside sh -c. `line` is the number
 * of the script's first line.
 */
json_t *script_commands(const char *script, int64_t line, struct script_scope *scope);

/*
 * Splits text into a new array of words. Unlike in a shell, ; | and # are not special, and
 * substituted values are not split.
 */
json_t *script_words(const char *s, int64_t line, struct script_scope *scope);

/* Stores the assignment of a NAME=value word in `variables`. Returns false for any other word. */
bool script_assign(json_t *variables, const json_t *word);

bool script_is_shell(const char *program);

struct script_operands {
	json_t *words;	 /* The words that the program receives, its name included. */
	json_t *outputs; /* The files that the command's output is redirected to, as strings. */
};

/* Separates the redirections of a command from its other words. The results are pooled. */
struct script_operands script_operands(const json_t *command);
