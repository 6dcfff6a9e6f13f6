/* Fixes that edit a Containerfile. A `stage` or `step` is as in lib/formats/containerfile.h. */
#pragma once

#include "rules/image/build-target.h"
#include "rules/user-files.h"

/* Adds a fix that writes an instruction below a line. `where` says that place in words. */
json_t *fix_instruction(json_t *finding, const struct build_file *file, const char *instruction,
			int64_t line, const char *where);

/* Adds a fix that builds a stage on another image. */
json_t *fix_base(json_t *finding, const struct build_file *file, const json_t *stage,
		 const char *base);

/* Adds a fix that changes an option of options.h to -DNAME=VALUE, where it is written. */
json_t *fix_build_option(json_t *finding, const json_t *option, const char *value);

/* Adds a fix that gives one more -DNAME=VALUE to the last CMake step that configures the build. */
json_t *fix_new_build_option(json_t *finding, const json_t *image, const char *name,
			     const char *value, const char *where);
