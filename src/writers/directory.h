#pragma once

#include "lib/json.h"

#define INSTALL_SCRIPT "install.sh"

/*
 * Writes `files`, contents by name, into a directory: all of them or, dying, none. The install
 * script gains a record of them, by which a later run tells a file that the user has edited.
 */
void directory_write(const char *directory, json_t *files, bool force);
