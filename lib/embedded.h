/* Templates, profiles and data tables, compiled in under their paths in the source tree. */
#pragma once

#include "lib/json.h"

struct embedded {
	const char *path;
	const char *content;
};
extern const struct embedded embedded_files[]; /* ends with a NULL path */

const char *embedded_text(const char *path); /* NULL when there is no such file */
json_t *embedded_json(const char *path);     /* likewise; parsed once and borrowed */
