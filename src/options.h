/*
 * The command line. A command lists its options in tables, from which both the parser and --help
 * are made. Each row names the member of struct request that takes its value.
 */
#pragma once

#include <stddef.h>

#include "rules/plan/request.h"

enum option_type {
	TAKES_NOTHING,
	TAKES_TEXT,
	TAKES_TEXTS,  /* The option may be repeated. */
	TAKES_CHOICE, /* One of the words in `argument`, which are separated by |. */
	TAKES_SIZE,   /* In bytes. */
	TAKES_COUNT,  /* From 1 to 65535. */
	TAKES_REAL,   /* Above zero. */
};

struct option_row {
	const char *name; /* NULL ends a table. */
	enum option_type type;
	size_t offset;
	const char *argument;
	const char *help;
};

/* The first row of a table, under which --help lists the others. */
#define OPTION_HEADING(title)     \
	{                         \
		"", .help = title \
	}

/* These give a row's type and offset. They do not compile for a member of another type. */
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
	const char *operands; /* For the usage line; NULL when it takes none. */
	const struct option_row *options[OPTION_TABLES_MAX];
	int (*run)(struct request *request);
	/* The names of those in its tables that it has no use for, and why. They are refused. */
	const char *unused, *why_unused;
	const char *common; /* The names of the options that --help lists first. */
};

/* Dies on bad usage, and exits after --help. */
struct request options_parse(const struct command *command, int argc, char **argv);

/* An option's value as new JSON, or NULL if it is not set. A size is a string such as "4GiB". */
json_t *option_value(const struct request *request, const struct option_row *row);

/* The reverse. It dies on a bad value, but takes an empty text or list. */
void option_set(struct request *request, const struct option_row *row, const json_t *value);
