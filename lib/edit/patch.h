/*
 * A patch collects the replacements of one fix, and turns them into the edits of a report.
 *
 *   edit  {file, line, old, new}   `old` is whole lines, with their line breaks, from `line` on
 *
 * Files are named as in lib/edit/source.h, and every range refers to the file's current text. If
 * any step cannot be carried out, the whole patch fails, so that no fix is ever half applied.
 */
#pragma once

#include "lib/edit/lines.h"
#include "lib/edit/source.h"

struct replacement {
	const char *file;
	struct range range;
	const char *text;
};

/* It starts out as all zeros. */
struct patch {
	LIST(struct replacement) replacements;
	bool failed;
};

/* The current text of a file. If the file was not read, the patch fails and the text is empty. */
const char *patch_source(struct patch *patch, const char *file);

void patch_replace(struct patch *patch, const char *file, struct range range, const char *new_text);
void patch_insert(struct patch *patch, const char *file, size_t offset, const char *new_text);

/* Adds lines, which are separated by \n, below the line that holds an offset. */
void patch_add_lines(struct patch *patch, const char *file, size_t offset, const char *lines);

/* Removes every line that a range touches. */
void patch_remove_lines(struct patch *patch, const char *file, struct range range);

/* Replaces the last occurrence of `old` within a range. The patch fails if there is none. */
void patch_substitute(struct patch *patch, const char *file, struct range range, const char *old,
		      const char *new_text);

/* A pooled array of edits, or NULL if the patch has failed or changes nothing. */
json_t *patch_edits(const struct patch *patch);

/*
 * Adds the edits of one fix to the array `accepted`, leaving out those that it already has. Returns
 * false, and adds nothing, if one of them overlaps another edit there.
 */
bool edits_accept(json_t *accepted, const json_t *edits);

/* Applies edits that do not overlap to the texts of lib/edit/source.h. */
void edits_apply(const json_t *edits);
