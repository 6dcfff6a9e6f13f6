/* Reads files of environment variables. All values in them are treated as secrets. */
#pragma once

#include "lib/formats/env-file.h"

/*
 * Returns a pooled object as from env_file_parse(), and registers every value as a secret. On
 * failure, returns NULL and sets `ret_error` to the file name and the cause.
 */
json_t *variables_read(const char *path, enum env_syntax syntax, const char **ret_error);

/* True if `path` is a regular file that is not world-readable. */
bool file_is_private(const char *path);
