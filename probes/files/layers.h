/* Reads the files of an image from the directories of its layers, without running it. */
#pragma once

#include "lib/json.h"

/*
 * What is at a path of the image, with links followed inside it: a pooled {exists, directory,
 * executable, file}, where "file" is its path on the host. NULL if the layers cannot be read.
 */
json_t *layers_look_up(const json_t *layers, const char *path);

/*
 * The path on the host of an entry whose parents are all real directories; a link is not followed.
 * NULL with errno ENOENT if the image has no such entry, and with another if that is unknown.
 */
const char *layers_locate(const json_t *layers, const char *path);

/* A pooled array of the names in such a directory that match the globs. */
json_t *layers_list(const json_t *layers, const char *path, const char *globs);

/* The pooled content of a small text file of the image, or NULL. */
char *layers_read(const json_t *layers, const char *path);
