/* Fixes that edit a Containerfile. A `stage` or `step` is as in lib/formats/containerfile.h. */
#pragma once

#include "rules/image/build-target.h"
#include "rules/user-files.h"

/* Adds a fix that inserts an instruction below a line. `where` describes that place to the user. */
json_t *fix_instruction(json_t *finding, const struct build_file *file, const char *instruction,
			int64_t line, const char *where);

/* Adds a fix that changes the base image of a build stage. */
json_t *fix_base(json_t *finding, const struct build_file *file, const json_t *stage,
		 const char *base);

/* Adds a fix that changes an existing CMake option (see rules/image/options.h) to -DNAME=VALUE. */
json_t *fix_build_option(json_t *finding, const json_t *option, const char *value);

/* Adds a fix that appends -DNAME=VALUE to the last CMake step that configures the build. */
json_t *fix_new_build_option(json_t *finding, const json_t *image, const char *name,
			     const char *value, const char *where);
