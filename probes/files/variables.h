/* Files of environment variables on this machine. Whatever they hold is private. */
#pragma once

#include "lib/formats/env-file.h"

/*
 * A pooled object as env_file_parse() gives it, with every value registered as a secret; or NULL
 * and one line that names the file and the cause.
 */
json_t *variables_read(const char *path, enum env_syntax syntax, const char **ret_error);

/* Whether a file's mode keeps other accounts from reading it. */
bool file_is_private(const char *path);
