/* Writes a deployment into its directory, without overwriting files that the user has edited. */
#pragma once

#include "lib/json.h"

#define INSTALL_SCRIPT "install.sh"

/* Exists while the files are being replaced, and after a kill. The install script then refuses. */
#define UNFINISHED_FILE "generate.unfinished"

struct generated_files {
	const char *directory;
	/*
	 * The content of each file by name, with the unit first. Null marks a file that an earlier
	 * run may have written; it is removed unless it was edited.
	 */
	json_t *contents;
	const json_t *private; /* Names of the files that only their owner may read. */
	bool secrets_taken;    /* The secrets were read from this directory's private files. */
};

/*
 * Adds a checksum of each file, by which a later run recognizes an edit. Returns a new array of
 * {name, state}, which is "new", "changed", "same" or "removed".
 */
json_t *directory_prepare(const struct generated_files *files);

/* Writes prepared files into their directory, or exits. */
void directory_write(const struct generated_files *files, bool force);

/* True if an earlier run wrote this file in the directory, even if it was edited since. */
bool directory_has_generated(const char *directory, const char *name);
