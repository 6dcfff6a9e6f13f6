/*
 * Determines which distribution packages a stage of a parsed Containerfile installs, as far as the
 * file shows.
 */
#pragma once

#include "lib/formats/containerfile.h"

/*
 * Returns a new object that describes the contents of a stage and its parent stages. Reading stops
 * before the step `until`, unless that is NULL. The members are:
 *   root       the stage whose base is an image
 *   base       that image, without its registry or digest
 *   family     the distribution's entry in packages.json, or null if it is unknown
 *   packages   by name: {line, recommends}
 *   others[]   the steps that install no package
 *   other_sources   true if the stage uses a repository that is known for newer drivers
 *   added_sources   true if the stage changes apt's sources.list
 *   hidden     {line, why}: the first base image or step that could have installed anything
 */
json_t *stage_contents(const json_t *file, const json_t *stage, const json_t *until);

enum presence {
	PRESENT,
	RECOMMENDED, /* installed only as another package's weak dependency */
	HIDDEN,	     /* possibly installed by a base image, script or other package */
	ABSENT,
};

/*
 * Returns whether the stage has a package. For RECOMMENDED and HIDDEN, sets `ret_why` to the
 * package, step or base image that may have installed it.
 */
enum presence stage_has(const json_t *contents, const char *package, const char **ret_why);

/* Returns the first word of a step that matches one of the globs, or NULL. */
const json_t *step_word(const json_t *step, const char *globs);

/* Returns the file name of the program that a RUN step starts, or NULL. */
const char *step_program(const json_t *step);

/* True if the step runs code that is not in the Containerfile, such as a script. */
bool step_is_opaque(const json_t *step);

/* Returns an image's name and tag, without a well-known registry prefix or a digest. */
const char *image_short_name(const char *image);

/* True if the contents of this base image are fully known, as for a plain distribution. */
bool is_plain_base(const char *short_name);

/* Returns a table of rules/data/image-facts.json. */
const json_t *image_facts(const char *table);
