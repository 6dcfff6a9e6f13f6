/*
 * Templates, engine profiles and data tables that are compiled into the program, looked up by their
 * paths in the source tree. At startup, files in the data directories extend or override the
 * profiles and tables; see src/data.h.
 */
#pragma once

#include "lib/json.h"

struct embedded {
	const char *path;
	const char *content;
};
extern const struct embedded embedded_files[]; /* ends with a NULL path */

/* Returns the compiled-in text of a file, or NULL if there is no such file. */
const char *embedded_text(const char *path);

/*
 * Returns a borrowed reference to a parsed file, including any additions from the data directories,
 * or NULL if there is no such file.
 */
json_t *embedded_json(const char *path);

/* Records that `file` overlays `path` with `content`. embedded_json() then returns `merged`. */
void embedded_add_layer(const char *path, const char *file, json_t *content, json_t *merged);

/*
 * Returns an object that maps each path to an array of its overlays as {file, content}, highest
 * priority first. Returns NULL if there are no overlays.
 */
const json_t *embedded_layers(void);
