#pragma once

#include "lib/json.h"

#define INSTALL_SCRIPT "install.sh"

/* Exists while the files are being replaced, and after a kill. The install script then refuses. */
#define UNFINISHED_FILE "generate.unfinished"

/*
 * Writes `files`, contents by name with the unit first, into a directory, or exits. A name whose
 * content is null is a file that only an earlier run may have written; it is removed unless edited.
 * The install script gains a record of the files, by which a later run recognizes an edit.
 */
void directory_write(const char *directory, json_t *files, bool force);
