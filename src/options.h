/*
 * Command-line parsing. Each command lists its options in tables, which drive both the parser and
 * --help. Each row names the member of struct request that receives the option's value.
 */
#pragma once

#include <stddef.h>

#include "rules/plan/request.h"

enum option_type {
	TAKES_NOTHING,
	TAKES_TEXT,
	TAKES_TEXTS,  /* The option may be repeated. */
	TAKES_CHOICE, /* One of the |-separated words in the row's `argument`. */
	TAKES_SIZE,   /* A size such as 4GiB, stored in bytes. */
	TAKES_COUNT,  /* An integer from 1 to 65535. */
	TAKES_REAL,   /* A number greater than zero. */
};

struct option_row {
	const char *name; /* NULL terminates a table. */
	enum option_type type;
	size_t offset;
	const char *argument;
	const char *help;
};

/* A heading in --help. Use it as the first row of an option table. */
#define OPTION_HEADING(title)     \
	{                         \
		"", .help = title \
	}

/*
 * These macros expand to a row's type and offset. They fail to compile if the member of struct
 * request has the wrong type.
 */
#define OPTION_FLAG(member) TAKES_NOTHING, REQUEST_MEMBER(member, bool)
#define OPTION_TEXT(member) TAKES_TEXT, REQUEST_MEMBER(member, const char *)
#define OPTION_LIST(member) TAKES_TEXTS, REQUEST_MEMBER(member, json_t *)
#define OPTION_CHOICE(member) TAKES_CHOICE, REQUEST_MEMBER(member, const char *)
#define OPTION_SIZE(member) TAKES_SIZE, REQUEST_MEMBER(member, int64_t)
#define OPTION_COUNT(member) TAKES_COUNT, REQUEST_MEMBER(member, int64_t)
#define OPTION_REAL(member) TAKES_REAL, REQUEST_MEMBER(member, double)
#define REQUEST_MEMBER(member, type) \
	_Generic(((struct request *)NULL)->member, type : offsetof(struct request, member))

#define OPTION_TABLES_MAX 8

struct command {
	const char *name;
	const char *summary;
	const char *operands; /* Operands in the usage line, or NULL if the command takes none. */
	const struct option_row *options[OPTION_TABLES_MAX];
	int (*run)(struct request *request);
	/*
	 * Space-separated options from the shared tables that this command rejects, and the reason
	 * to give in the error message.
	 */
	const char *unused, *why_unused;
	const char *common; /* The names of the options that --help lists first. */
};

/* Parses a command's arguments. Exits on a usage error, and after printing --help. */
struct request options_parse(const struct command *command, int argc, char **argv);

/*
 * Returns an option's value as new JSON, or NULL if it is not set. A size is returned as a string
 * such as "4GiB".
 */
json_t *option_value(const struct request *request, const struct option_row *row);

/*
 * Sets an option from JSON as returned by option_value(). Exits on an invalid value, but accepts an
 * empty string or list.
 */
void option_set(struct request *request, const struct option_row *row, const json_t *value);
