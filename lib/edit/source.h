/*
 * In-memory copies of the user's files, kept so that fixes can refer to them. A repair edits these
 * copies, and later reads of the same file return the edited text. This module does no file I/O.
 */
#pragma once

#include "lib/pool.h"

struct source_file {
	const char *name; /* file name shown in messages */
	const char *path; /* The real path, or NULL for text that is not in a file. */
	json_t *names;	  /* Every name that the file was read under. */
	const char *original, *text;
	/*
	 * For each line of `text`, its index in `original`, or JSON null for a new line. NULL if
	 * the file has not been edited.
	 */
	json_t *line_origins;
	struct syntax_file *syntax; /* parse tree cached by syntax_of() */
};

/*
 * Records the content that was just read under `name`, and returns the file's record. Earlier edits
 * to the file are kept.
 */
const struct source_file *source_remember(const char *name, const char *path, const char *content);

/* Returns the file that was read under `name`, or NULL. */
struct source_file *source_named(const char *name);

/* Returns the current text of the file that was read under `name`, or NULL. */
const char *source_text(const char *name);

static inline bool source_is_edited(const struct source_file *file)
{
	return file && !streq(file->text, file->original);
}

struct source_files {
	LIST(struct source_file) list;
};

/* Returns the files that have been edited, in the order in which they were read. */
struct source_files sources_edited(void);

/* Discards all edits. */
void sources_revert(void);
