/* One run of pip, uv, Poetry or conda in a Containerfile, with the files that it reads. */
#pragma once

#include "lib/formats/python/marker.h"
#include "rules/recipe/workspace.h"

struct requirement {
	const char *name;	/* In lower case, with - for _ and . */
	const char *specifiers; /* Such as ">=2.1,<2.7", without a local version; or "". */
	const char *local;	/* The local version that it pins, such as "cu128"; or NULL. */
	json_t *extras;
	const char *origin; /* The URL of its wheel, or of the index that a lock file names. */
	bool locked;	    /* A lock file lists it, and its dependencies too. */
	bool open;	    /* Part of it comes from something that is not known. */
	bool uncertain;	    /* Its marker may or may not hold. */
	const struct requirement *needed_by; /* NULL if the project itself asks for it. */
	const char *file;		     /* NULL for the Containerfile itself. */
	int64_t line;
};

struct requirements {
	struct requirement **items;
	size_t n;
};

enum index_role {
	INDEX_DEFAULT, /* It takes the place of PyPI. */
	INDEX_EXTRA,
	INDEX_LINKS, /* A page or directory of wheels, from --find-links. */
};

/* Where an index is set, from the lowest precedence in uv to the highest. */
enum index_setting {
	SET_IN_REQUIREMENTS,
	SET_IN_CONFIGURATION,
	SET_IN_ENVIRONMENT,
	SET_IN_COMMAND,
};

struct index {
	const char *url; /* NULL if it is unknown. */
	enum index_role role;
	enum index_setting setting;
	const char *option; /* The option that sets it, or that its setting stands for. */
};

enum installer {
	INSTALLER_PIP,
	INSTALLER_UV,
	INSTALLER_POETRY,
	INSTALLER_CONDA,
};

/* What an install finds in its stage. */
struct install_context {
	struct workspace workspace;
	const json_t *env;	  /* By name: a string, or false if the value is unknown. */
	const json_t *pip_config; /* The same for the keys of "pip config set". */
	struct marker_environment markers;
};

struct install {
	struct install_context context;
	enum installer installer;
	struct requirements requirements, constraints, overrides;
	LIST(struct index) indexes;
	const struct index *torch_index; /* One that PyTorch must come from, or NULL. */
	const char *strategy;		 /* uv's --index-strategy, or NULL. */
	bool removes, no_dependencies;
	bool upgrades, reinstalls;
	json_t *upgraded, *reinstalled; /* Single packages that those two apply to. */
	bool syncs;	/* It makes the project's own environment match the project. */
	bool prunes;	/* It removes the packages that it does not install. */
	bool optional;	/* A later command may undo it, or it may go to another environment. */
	json_t *opened; /* The files that it has read, each only once. */

	/* The first thing that it installs and that could not be read, and where that is named. */
	struct requirement unread;
	bool options_unread; /* That thing may also set options, such as an index. */
};

/* Returns NULL for a step that installs no Python package. The result is pooled. */
struct install *install_of_step(const json_t *step, struct install_context context);

/* Whether a step runs an installer of Python packages, for whatever purpose. */
bool step_runs_installer(const json_t *step);
