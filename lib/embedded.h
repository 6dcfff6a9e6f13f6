/*
 * Templates, profiles and data tables, compiled in under their paths in the source tree. The files
 * of the data directories are laid over the profiles and tables at start-up; see src/data.h.
 */
#pragma once

#include "lib/json.h"

struct embedded {
	const char *path;
	const char *content;
};
extern const struct embedded embedded_files[]; /* ends with a NULL path */

/* The compiled-in text, or NULL when there is no such file. */
const char *embedded_text(const char *path);

/* The document in use, with what the data directories add. It is borrowed, and may be NULL. */
json_t *embedded_json(const char *path);

/* Makes embedded_json() return `merged`, which is the result of adding the content of `file`. */
void embedded_add_layer(const char *path, const char *file, json_t *content, json_t *merged);

/* By path, an array of the {file, content} that were added, the highest first. May be NULL. */
const json_t *embedded_layers(void);
