/*
 * A patch collects the text replacements of one fix and converts them to edits for the report.
 *
 *   edit  {file, line, old, new}   `old` is whole lines, with line breaks, starting at `line`
 *
 * Files are identified by their names in lib/edit/source.h, and ranges refer to the current text.
 * If any step fails, the whole patch fails, so that a fix is never partly applied.
 */
#pragma once

#include "lib/edit/lines.h"
#include "lib/edit/source.h"

struct replacement {
	const char *file;
	struct range range;
	const char *text;
};

/* A zero-initialized struct is an empty patch. */
struct patch {
	LIST(struct replacement) replacements;
	bool failed;
};

/*
 * Returns the current text of a file. If the file was never read, fails the patch and returns "".
 */
const char *patch_source(struct patch *patch, const char *file);

void patch_replace(struct patch *patch, const char *file, struct range range, const char *new_text);
void patch_insert(struct patch *patch, const char *file, size_t offset, const char *new_text);

/* Adds `lines`, which are separated by \n, below the line that contains `offset`. */
void patch_add_lines(struct patch *patch, const char *file, size_t offset, const char *lines);

/* Removes every line that a range touches. */
void patch_remove_lines(struct patch *patch, const char *file, struct range range);

/* Replaces the last occurrence of `old` within a range. The patch fails if there is none. */
void patch_substitute(struct patch *patch, const char *file, struct range range, const char *old,
		      const char *new_text);

/* Returns a pooled array of edits, or NULL if the patch has failed or changes nothing. */
json_t *patch_edits(const struct patch *patch);

/*
 * Adds the edits of one fix to the array `accepted`, skipping duplicates. Returns false and adds
 * nothing if any of the edits overlaps a different edit in `accepted`.
 */
bool edits_accept(json_t *accepted, const json_t *edits);

/* Applies non-overlapping edits to the in-memory files of lib/edit/source.h. */
void edits_apply(const json_t *edits);
