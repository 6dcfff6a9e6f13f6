/* Reads the files of an image from the directories of its layers, without running it. */
#pragma once

#include "lib/json.h"

/*
 * What is at a path of the image, with links followed inside it: a pooled {exists, directory,
 * executable, file}, where "file" is its path on the host. NULL if the layers cannot be read.
 */
json_t *layers_look_up(const json_t *layers, const char *path);

/* The pooled content of a small text file of the image, or NULL. */
char *layers_read(const json_t *layers, const char *path);
