/* The places where a Containerfile and its requirements files name a framework, and their edits. */
#pragma once

#include "lib/edit/patch.h"
#include "rules/framework/replacement.h"
#include "rules/image/build-target.h"

struct recipe_installs {
	json_t *steps;	  /* The steps that run "pip install" or "uv pip install". */
	json_t *named;	  /* An object with a member for each package that they name. */
	json_t *packages; /* The same, with the packages that come in by other ways. */
	bool pins_cuda;	  /* They pin one of NVIDIA's libraries, as the output of "pip freeze" does.
			   */

	/* How the last of them is run. `pip` is NULL if a new instruction could not do the same. */
	const char *pip, *options;
	int64_t last_line;
	bool syncs_at_start;	/* The image starts with "uv run", which undoes a later install. */
	const char *likely_pip; /* What to suggest to the user when `pip` is NULL. */
};

/* All of the result is pooled. */
struct recipe_installs installs_find(const struct build_file *file);

/*
 * The edits that make the install of a package, and all that follow it, ask for a build, or NULL if
 * that cannot be done where they stand.
 */
json_t *installs_rewrite(const struct recipe_installs *installs, const struct package *package,
			 const struct build_file *file, const struct framework_build *build);
