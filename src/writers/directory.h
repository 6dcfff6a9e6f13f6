#pragma once

#include "lib/json.h"

#define INSTALL_SCRIPT "install.sh"

/* Exists while the files are being replaced, and after a kill. The install script then refuses. */
#define UNFINISHED_FILE "generate.unfinished"

struct generated_files {
	const char *directory;
	/*
	 * By name, with the unit first. A name whose content is null is a file that only an earlier
	 * run may have written; it is removed unless edited.
	 */
	json_t *contents;
	const json_t *private; /* The names of those that only their owner may read. */
	bool secrets_taken;    /* The contents were made from the directory's own private files. */
};

/*
 * Adds a checksum of each file, by which a later run recognizes an edit. Returns a new array of
 * {name, state}, which is "new", "changed", "same" or "removed".
 */
json_t *directory_prepare(const struct generated_files *files);

/* Writes prepared files into their directory, or exits. */
void directory_write(const struct generated_files *files, bool force);

/* Whether an earlier run wrote a file of that name there, edited since or not. */
bool directory_has_generated(const char *directory, const char *name);
