/* Reads the files that define a user's services, so that a repair can edit them. */
#pragma once

#include "lib/edit/source.h"

/*
 * Like account_read_file(), but also registers the text with lib/edit/source.h. If a repair has
 * edited the file in memory, returns the edited text. The caller frees the result.
 */
char *user_file_read(const char *path, int64_t limit);
