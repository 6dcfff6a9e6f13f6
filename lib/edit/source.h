/*
 * The text of each user's file that was read, kept so that fixes can refer to it. A repair edits
 * these copies, and later reads of the same file return the edited text. Nothing here reads or
 * writes a file.
 */
#pragma once

#include "lib/pool.h"

struct source_file {
	const char *name; /* The name that messages use. */
	const char *path; /* The real path, or NULL for text that is not in a file. */
	json_t *names;	  /* Every name that the file was read under. */
	const char *original, *text;
	/* For each line of `text`, its index in `original`, or null if it is new. NULL if unedited.
	 */
	json_t *line_origins;
	struct syntax_file *syntax; /* The cache of lib/edit/yaml-syntax.h. */
};

/* Records what was just read under a name, and returns the file. If the file has been edited, its
 * edits stay.
 */
const struct source_file *source_remember(const char *name, const char *path, const char *content);

/* The file that was read under a name, or NULL. */
struct source_file *source_named(const char *name);

/* The current text of that file, or NULL. */
const char *source_text(const char *name);

static inline bool source_is_edited(const struct source_file *file)
{
	return file && !streq(file->text, file->original);
}

struct source_files {
	LIST(struct source_file) list;
};

/* The files whose text differs from what was read, in the order of reading. */
struct source_files sources_edited(void);

/* Discards all edits. */
void sources_revert(void);
