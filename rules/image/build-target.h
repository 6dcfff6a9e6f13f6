/*
 * What a Containerfile builds, and what it is meant to run on.
 *
 *   image    {file, last, stages[], switches[], engine, backend, device, inferred, other_target}
 *   stages   those that the last one is made from, itself included
 *   switch   {backend, name, on, open, line, stage, step}: a build option that chooses a backend
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/image/stage.h"

/* A Containerfile, and what is known of it from elsewhere. */
struct build_file {
	const json_t *census;
	const struct intent *intent;
	const char *stage;	    /* The one to build in place of the last, or NULL. */
	const struct binding *unit; /* The unit that will run the image, or NULL. */
	bool named;		    /* The user means this very file, so it is the engine's. */
	const json_t *image;	    /* From image_describe(), for the rules. */
};

/* A new image, for a parsed file. Its "backend" is null when it is for no engine of ours. */
json_t *image_describe(json_t *parsed, const struct build_file *file);

/* The first switch that turns a backend on, or else the last that names it; or NULL. */
const json_t *image_switch(const json_t *image, const char *backend);

/* The first word, in any of its stages, that one of the globs matches; or NULL. */
const json_t *image_word(const json_t *image, const char *globs);
