/* Reads the files that define a user's services, so that a repair can edit them. */
#pragma once

#include "lib/edit/source.h"

/*
 * As account_read_file(), but the text is remembered in lib/edit/source.h. A file that a repair has
 * edited there is returned with its edits. The caller frees the result.
 */
char *user_file_read(const char *path, int64_t limit);
