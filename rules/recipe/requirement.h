/* Parses Python requirements and requirements files, and adds them to an install. */
#pragma once

#include "lib/formats/command-line.h"
#include "rules/recipe/install.h"

/* The location being read, and the list that receives its requirements. */
struct reader {
	struct install *install;
	struct requirements *list;
	const char *directory; /* The directory that included files are relative to. */
	const char *file;      /* NULL for the Containerfile. */
	int64_t line;
	enum index_setting setting;
	const json_t *extras; /* The extras with which environment markers are evaluated. */
	int depth;
};

/* Parses "name[extras] specifiers" or a wheel's URL. The marker is ignored. */
struct requirement *requirement_parse(const char *written);

/* Returns the exact version that a requirement pins with "==", or NULL. */
const char *requirement_pin(const struct requirement *requirement);

/* True if a requirement is a range with an upper bound. */
bool requirement_has_cap(const struct requirement *requirement);

/* Returns the first requirement on the package `name`, or NULL. */
const struct requirement *requirements_find(struct requirements list, const char *name);

/*
 * Adds a requirement or, for a directory, the requirements of the project in it. `open` means that
 * `written` contains an expansion whose value is unknown.
 */
void reader_add(const struct reader *reader, const char *written, bool open);

/* Adds the content of a requirements file. */
void reader_add_file(const struct reader *reader, const char *name);

/* Adds an index given by an option such as "--index-url". `url` is NULL if it is unknown. */
void reader_add_index(const struct reader *reader, const char *option, const char *url);

/* Handles an operand, or an option that is valid both in a command and in a requirements file. */
void reader_add_argument(const struct reader *reader, const struct argument *argument, bool open);

/* Records that the install includes `what`, which cannot be analyzed. */
void reader_give_up(const struct reader *reader, const char *what, bool may_set_options);

/* The options of pip, uv, Poetry and conda. */
extern const struct command_syntax installer_syntax;
