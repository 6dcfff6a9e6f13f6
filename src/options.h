/*
 * The command line. A command lists its options in tables, from which both the parser and --help
 * are made. What was given comes back as a JSON object, by option name, with "operands" beside.
 */
#pragma once

#include "lib/json.h"

enum option_type {
	OPTION_FLAG,
	OPTION_TEXT,
	OPTION_LIST,   /* may be repeated; an array */
	OPTION_CHOICE, /* one of the words in `argument`, which are separated by | */
	OPTION_SIZE,   /* an integer, in bytes */
	OPTION_COUNT,  /* an integer from 1 to 65535 */
	OPTION_REAL,   /* above zero */
};

struct option_row {
	const char *name; /* NULL ends a table */
	enum option_type type;
	const char *argument;
	const char *help;
};

#define OPTION_TABLES_MAX 8

struct command {
	const char *name;
	const char *summary;
	const char *operands; /* for the usage line; NULL when it takes none */
	const struct option_row *options[OPTION_TABLES_MAX];
	int (*run)(const json_t *args);
};

/* A new object. Dies on bad usage, and exits after --help. */
json_t *options_parse(const struct command *command, int argc, char **argv);
void options_help(FILE *f, const struct command *command);

/* Dies if both were given. */
void options_exclude(const json_t *args, const char *one, const char *other);

double option_real(const json_t *args, const char *name, double fallback);
