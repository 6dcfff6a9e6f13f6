/* Reads the files of an image from the directories of its layers, without running it. */
#pragma once

#include "lib/json.h"

/*
 * Looks up a path in the image, following symlinks inside the image. Returns a pooled {exists,
 * directory, executable, file}, where "file" is the path on the host, or NULL if the layers cannot
 * be read.
 */
json_t *layers_look_up(const json_t *layers, const char *path);

/*
 * Returns the host path of an entry in the image, without following a final symlink. The parents of
 * `path` must be real directories. Returns NULL with errno ENOENT if the image has no such entry,
 * or with another errno if that cannot be determined.
 */
const char *layers_locate(const json_t *layers, const char *path);

/* Returns a pooled array of the names in a directory of the image that match the globs. */
json_t *layers_list(const json_t *layers, const char *path, const char *globs);

/* Returns the pooled content of a small text file in the image, or NULL. */
char *layers_read(const json_t *layers, const char *path);
