#pragma once

#include "lib/json.h"

#define INSTALL_SCRIPT "install.sh"

/* Exists while the files are being replaced, and after a kill. The install script then refuses. */
#define UNFINISHED_FILE "generate.unfinished"

/*
 * `files` are contents by name, with the unit first. A name whose content is null is a file that
 * only an earlier run may have written; it is removed unless edited.
 *
 * Gives the install script a record of the files, by which a later run recognizes an edit. Returns
 * a new array of {name, state}, which is "new", "changed", "same" or "removed".
 */
json_t *directory_prepare(const char *directory, json_t *files);

/* Writes prepared files into a directory, or exits. */
void directory_write(const char *directory, json_t *files, bool force);
