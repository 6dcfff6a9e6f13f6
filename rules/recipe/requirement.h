/* Requirements and the options of requirements files, as they are added to an install. */
#pragma once

#include "lib/formats/command-line.h"
#include "rules/recipe/install.h"

/* The place that is being read, and the list that its requirements go to. */
struct reader {
	struct install *install;
	struct requirements *list;
	const char *directory; /* What the name of an included file is relative to. */
	const char *file;      /* NULL for the Containerfile. */
	int64_t line;
	enum index_setting setting;
	const json_t *extras; /* Those that markers are evaluated with. */
	int depth;
};

/* Parses "name[extras] specifiers" or a wheel's URL. The marker is ignored. */
struct requirement *requirement_parse(const char *written);

/* The one version that a requirement allows, or NULL. */
const char *requirement_pin(const struct requirement *requirement);

/* Whether a requirement is a range with an upper end. */
bool requirement_has_cap(const struct requirement *requirement);

/* The first requirement on a package, or NULL. */
const struct requirement *requirements_find(struct requirements list, const char *name);

/* Adds a requirement, or those of the project in a directory. `open` is as for a script's word. */
void reader_add(const struct reader *reader, const char *written, bool open);

/* Adds the content of a requirements file. */
void reader_add_file(const struct reader *reader, const char *name);

/* Adds an index by the option that names it, such as "--index-url". NULL is an unknown URL. */
void reader_add_index(const struct reader *reader, const char *option, const char *url);

/* Follows an operand, or an option that both a command and a requirements file may have. */
void reader_add_argument(const struct reader *reader, const struct argument *argument, bool open);

/* Notes that the install brings in `what`, which cannot be read. */
void reader_give_up(const struct reader *reader, const char *what, bool may_set_options);

/* The options of pip, uv, Poetry and conda. */
extern const struct command_syntax installer_syntax;
