/* One run of pip, uv or conda in a Containerfile, with the files that it reads. */
#pragma once

#include "rules/framework/stack.h"

struct requirement {
	const char *name;    /* In lower case, with - for _ and . */
	const char *version; /* What it is pinned to or capped at; NULL for the newest. */
	const char *flavor;  /* From a local version, a URL or an index of its own; or NULL. */
	bool open;	     /* Part of it comes from something that is not known. */
	bool with_libraries; /* It has the extras that bring CUDA along. */
	const char *file;    /* NULL for the Containerfile itself. */
	int64_t line;
};

struct install {
	LIST(struct requirement) requirements;
	const char *index,
		*extra_index; /* The flavor that each stands for; NULL for the default. */
	bool other_index;     /* It is none that is known. */
	bool removes, replaces, no_dependencies;
	const char *unread; /* A file that it names, and that is not beside the Containerfile. */
};

struct recipe_files {
	const json_t *contents; /* By path. */
	json_t *renamed;	/* By the file name that COPY gives it, a file's own path. */
};

/* NULL for a step that installs no Python package. `env` has the variables that are set by then. */
const struct install *install_of_step(const json_t *step, const json_t *env,
				      const struct recipe_files *files, const json_t *census);
