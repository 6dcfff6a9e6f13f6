/* Reads a Python project's requirements from pyproject.toml or setup.py, and its uv settings. */
#pragma once

#include "rules/recipe/requirement.h"

struct project {
	const char *directory;
	struct context_file file; /* The project's pyproject.toml. */
	const json_t *document;	  /* The parsed `file`; NULL if it is missing or malformed. */
};

/* The parts of a project that "uv sync" or "poetry install" is asked for. */
struct selection {
	json_t *extras, *groups;
	json_t *skipped; /* Packages that are not installed. */
};

/* Reads the pyproject.toml in `directory`, which is a path in the image. */
struct project project_open(const struct install *install, const char *directory);

/* Adds the requirements of the project in a directory, as "pip install DIRECTORY[EXTRAS]" does. */
void project_add(const struct reader *reader, const char *directory, const json_t *extras);

/* Adds the requirements of a project as "uv sync" resolves them without a lock file. */
void project_add_selected(const struct reader *reader, struct project project,
			  struct selection selection);

/* Adds the indexes, overrides and constraints of a project's uv.toml or [tool.uv]. */
void project_add_uv_settings(const struct reader *reader, struct project project);

/* Returns the extras and dependency groups that the options of a command select. */
struct selection project_select(const struct install *install, struct project project,
				struct command_line line);
