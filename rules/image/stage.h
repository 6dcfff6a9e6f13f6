/* What a stage of a parsed Containerfile has installed, as far as the file itself tells. */
#pragma once

#include "lib/formats/containerfile.h"

/*
 * A new object for a stage and those that it is built on, up to the step `until`, which may be
 * NULL:
 *   root       the stage whose base is an image
 *   base       that image, without its registry or digest
 *   family     its entry in packages.json; null when the base and the installer do not tell
 *   packages   by name: {line, recommends}
 *   others[]   the steps that install no package
 *   other_sources, added_sources   it uses a repository known for newer drivers; any other one
 *   hidden     {line, why}: the first thing that may have installed anything at all
 */
json_t *stage_contents(const json_t *file, const json_t *stage, const json_t *until);

enum presence {
	PRESENT,
	RECOMMENDED, /* only as another package's weak dependency */
	HIDDEN,	     /* something may have brought it */
	ABSENT,
};

/* For RECOMMENDED and HIDDEN, `ret_why` says by what. */
enum presence stage_has(const json_t *contents, const char *package, const char **ret_why);

/* The first word of a step that one of the globs matches, or NULL. */
const json_t *step_word(const json_t *step, const char *globs);

/* The file name of the program that a RUN step starts, or NULL. */
const char *step_program(const json_t *step);

/* Whether a step runs something whose text is not in the file. */
bool step_is_opaque(const json_t *step);

/* An image's name with its tag, but without a well-known registry or a digest. */
const char *image_short_name(const char *image);

/* Whether all that such a base holds is known. */
bool is_plain_base(const char *short_name);

/* One of the tables in image-facts.json. */
const json_t *image_facts(const char *table);
