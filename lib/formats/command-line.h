/*
 * The command line of another program, parsed once into options and operands. The words are an
 * array of strings, or of the {value, ...} objects of script.h. Every result is pooled.
 */
#pragma once

#include "lib/pool.h"

/*
 * How a program reads its options, in the manner of getopt_long(): short options can be bundled,
 * a value can be joined to its option, and "--" ends the options. The lists are separated by
 * spaces, and names are written with their dashes.
 */
struct command_syntax {
	const char *valued;    /* The options that take a value. */
	const char *switches;  /* If this is set instead, every option but these takes a value. */
	const char *aliases;   /* Pairs such as "-e=--env". An option is reported by the second. */
	bool stops_at_operand; /* The words from the first operand on are not parsed. */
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

/* Parses the words from the index `first` on. */
struct command_line command_line_parse(const json_t *words, size_t first,
				       const struct command_syntax *syntax);

/*
 * Parses the words of a program whose options are not known, such as an engine. Any word after an
 * option may be its value, so there is one argument for each word, in the same order.
 */
struct command_line command_line_guess(const json_t *words);

/* Parses one word on its own, as command_line_guess() would. */
struct argument argument_of(const char *word);

/* The last of the options in `names` that has a value, or NULL. */
const struct argument *command_line_last(struct command_line line, const char *names);

/* An array of the values of the options in `names`. */
json_t *command_line_values(struct command_line line, const char *names);

static inline bool argument_is_operand(const struct argument *argument)
{
	return !*argument->name;
}

/* The option's name without its dashes. */
static inline const char *argument_key(const struct argument *argument)
{
	return argument->name + strspn(argument->name, "-");
}
