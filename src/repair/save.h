/* Writes the files that a repair has edited. */
#pragma once

#include "lib/edit/source.h"

/*
 * Replaces all of the files or none, and keeps each old version next to it as NAME.~N~. Returns a
 * pooled array of {file, backup}. Exits if a file has changed since it was read, or cannot be
 * replaced with the same owner and mode.
 */
json_t *save_edited_files(struct source_files edited);
