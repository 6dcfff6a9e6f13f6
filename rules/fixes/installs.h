/*
 * Finds and rewrites the places where a Containerfile and its requirements files install a
 * framework.
 */
#pragma once

#include "lib/edit/patch.h"
#include "rules/framework/replacement.h"
#include "rules/image/build-target.h"

struct recipe_installs {
	json_t *steps;	  /* The steps that run "pip install" or "uv pip install". */
	json_t *named;	  /* An object with a member for each package that those steps name. */
	json_t *packages; /* Like `named`, plus the packages that are installed in other ways. */
	/* A step pins triton or an NVIDIA library, as "pip freeze" output does. */
	bool pins_cuda;

	/*
	 * The pip command, options and line of the last install step. `pip` is NULL if a new RUN
	 * instruction could not install into the same environment.
	 */
	const char *pip, *options;
	int64_t last_line;
	bool syncs_at_start;	/* The image starts with "uv run", which undoes a later install. */
	const char *likely_pip; /* What to suggest to the user when `pip` is NULL. */
};

/* Finds the pip installs of a Containerfile. Everything in the result is pooled. */
struct recipe_installs installs_find(const struct build_file *file);

/*
 * Returns the edits that make the step which installs `package`, and all later steps, install
 * `build`. Returns NULL if those steps cannot be edited in place.
 */
json_t *installs_rewrite(const struct recipe_installs *installs, const struct package *package,
			 const struct build_file *file, const struct framework_build *build);
