/*
 * Parses the command line of another program into options and operands. The input is an array of
 * strings, or of the {value, ...} word objects of shell/script.h. All results are pooled.
 */
#pragma once

#include "lib/pool.h"

/*
 * Describes a program's getopt_long()-style options: short options can be bundled, a value can be
 * joined to its option, and "--" ends the options. The lists are space-separated, and option names
 * include their dashes.
 */
struct command_syntax {
	const char *valued;    /* The options that take a value. */
	const char *switches;  /* Alternative to `valued`: all options except these take a value. */
	const char *aliases;   /* Pairs such as "-e=--env", which reports -e as --env. */
	bool stops_at_operand; /* Stop parsing at the first operand. */
};

/* An option with its value, or an operand. */
struct argument {
	const char *name;   /* The option with its dashes; "" for an operand. */
	const char *prefix; /* The text before the value in its word, such as "--key=". */
	const char *value;  /* "" for an option that has no value. */
	bool has_value;
	size_t first, last; /* The indexes of the option's word and of the value's word. */
};

struct command_line {
	LIST(struct argument) arguments;
	size_t end; /* The index of the first word that was not parsed. */
};

/* Parses `words`, starting at index `first`. */
struct command_line command_line_parse(const json_t *words, size_t first,
				       const struct command_syntax *syntax);

/*
 * Parses the command line of a program whose options are unknown, such as an engine. Any word after
 * an option may be that option's value, so the result has one argument per word, in order.
 */
struct command_line command_line_guess(const json_t *words);

/* Parses one word on its own, as command_line_guess() would. */
struct argument argument_of(const char *word);

/* Returns the last argument that is one of the options in `names` and has a value, or NULL. */
const struct argument *command_line_last(struct command_line line, const char *names);

/* Returns an array of the values of all the options in `names`. */
json_t *command_line_values(struct command_line line, const char *names);

static inline bool argument_is_operand(const struct argument *argument)
{
	return !*argument->name;
}

/* Returns the option's name without its leading dashes. */
static inline const char *argument_key(const struct argument *argument)
{
	return argument->name + strspn(argument->name, "-");
}
