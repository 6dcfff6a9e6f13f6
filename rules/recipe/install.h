/*
 * Describes one run of pip, uv, Poetry or conda in a Containerfile, with the files that it reads.
 */
#pragma once

#include "lib/formats/python/marker.h"
#include "rules/recipe/workspace.h"

struct requirement {
	const char *name;	/* Normalized: in lower case, with "_" and "." replaced by "-". */
	const char *specifiers; /* Such as ">=2.1,<2.7", without a local version; or "". */
	const char *local;	/* The pinned local version, such as "cu128"; or NULL. */
	json_t *extras;
	const char *origin; /* URL of the wheel, or of the index that a lock file names. */
	bool locked;	    /* True if a lock file lists the package and its dependencies. */
	/* True if part of the requirement is unknown, such as a variable or a source archive. */
	bool open;
	bool uncertain; /* True if its environment marker could not be evaluated. */
	/* The requirement that pulled this one in; NULL if the project itself asks for it. */
	const struct requirement *needed_by;
	const char *file; /* NULL for the Containerfile itself. */
	int64_t line;
};

struct requirements {
	struct requirement **items;
	size_t n;
};

enum index_role {
	INDEX_DEFAULT, /* An index that replaces PyPI. */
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
	const char *url; /* NULL if the URL is unknown. */
	enum index_role role;
	enum index_setting setting;
	const char *option; /* The option that sets the index, or its equivalent. */
};

enum installer {
	INSTALLER_PIP,
	INSTALLER_UV,
	INSTALLER_POETRY,
	INSTALLER_CONDA,
};

/* The state of the build stage at the point where an install runs. */
struct install_context {
	struct workspace workspace;
	/* Environment variables by name: a string, or false if the value is unknown. */
	const json_t *env;
	const json_t *pip_config; /* Values from "pip config set", in the same form as `env`. */
	struct marker_environment markers;
};

struct install {
	struct install_context context;
	enum installer installer;
	struct requirements requirements, constraints, overrides;
	LIST(struct index) indexes;
	const struct index *torch_index; /* The index that PyTorch must come from, or NULL. */
	const char *strategy;		 /* uv's --index-strategy, or NULL. */
	bool removes, no_dependencies;
	bool upgrades, reinstalls;
	/* Names given to --upgrade-package and --reinstall-package. */
	json_t *upgraded, *reinstalled;
	/* True if the install syncs the project's own environment, as "uv sync" does. */
	bool syncs;
	bool prunes; /* True if the install removes the packages that it does not list. */
	/* True if a later command may undo the install, or it may go to another environment. */
	bool optional;
	json_t *opened; /* The files read so far, so that each is read only once. */

	/* The first item of the install that could not be analyzed, and where it is named. */
	struct requirement unread;
	bool options_unread; /* True if an unread item may also set options, such as an index. */
};

/* Returns the pooled install of a step, or NULL if the step installs no Python package. */
struct install *install_of_step(const json_t *step, struct install_context context);

/* True if a step runs a Python package installer, for any purpose. */
bool step_runs_installer(const json_t *step);
