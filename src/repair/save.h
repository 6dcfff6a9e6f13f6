/* Writes the files of a repair. */
#pragma once

#include "lib/edit/source.h"

/*
 * Replaces all the files or none of them, and keeps each old version beside it as NAME.~N~. Returns
 * a pooled array of {file, backup}. Exits if a file has changed since it was read, or cannot be
 * replaced with its owner and mode.
 */
json_t *save_edited_files(struct source_files edited);
