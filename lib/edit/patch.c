#include "lib/edit/patch.h"

const char *patch_source(struct patch *patch, const char *file)
{
	patch->failed |= !source_text(file);
	return either(source_text(file), "");
}

void patch_replace(struct patch *patch, const char *file, struct range range, const char *new_text)
{
	struct replacement *added = POOL_NEW(struct replacement, file, range, new_text);

	patch->failed |= !source_text(file) || !new_text;
	LIST_APPEND(patch->replacements, added);

	/* Keep the list sorted. Insertions at one offset stay in the order of their calls. */
	for (struct replacement **at = patch->replacements.items + patch->replacements.n - 1;
	     at > patch->replacements.items && !patch->failed; at--) {
		const struct replacement *before = at[-1];
		int order = strcmp(source_named(before->file)->name, source_named(file)->name);

		if (order < 0 || (order == 0 && (before->range.start < range.start ||
						 (before->range.start == range.start &&
						  before->range.end <= range.end))))
			break;
		at[0] = at[-1];
		at[-1] = added;
	}
}

void patch_insert(struct patch *patch, const char *file, size_t offset, const char *new_text)
{
	patch_replace(patch, file, (struct range){ offset, offset }, new_text);
}

void patch_add_lines(struct patch *patch, const char *file, size_t offset, const char *lines)
{
	const char *content = patch_source(patch, file);

	if (patch->failed)
		return;

	json_auto_t *parts = j_split(lines, "\n");
	const char *ending = line_break(content, offset), *joined = j_join(parts, ending);

	/* A file that does not end with a line break stays that way. */
	patch_insert(patch, file, line_after(content, offset),
		     content[end_of_line(content, offset)] ? text("%s%s", joined, ending) :
							     text("%s%s", ending, joined));
}

void patch_remove_lines(struct patch *patch, const char *file, struct range range)
{
	const char *content = patch_source(patch, file);

	if (!patch->failed)
		patch_replace(patch, file,
			      (struct range){ start_of_line(content, range.start),
					      line_after(content, range.end) },
			      "");
}

void patch_substitute(struct patch *patch, const char *file, struct range range, const char *old,
		      const char *new_text)
{
	const char *content = patch_source(patch, file), *last = NULL;
	const char *part = patch->failed || !old || !*old ? NULL : text_in_range(content, range);

	for (const char *s = part; s && (s = strstr(s, old)); s++)
		last = s;
	patch->failed |= !last;
	if (last)
		patch_replace(patch, file,
			      (struct range){ range.start + (size_t)(last - part),
					      range.start + (size_t)(last - part) + strlen(old) },
			      new_text);
}

/*
 * Returns the range of whole lines that a replacement touches. An insertion between two lines
 * counts as touching the line above.
 */
static struct range lines_touched(const char *content, struct range range)
{
	bool between_lines =
		range.start == range.end && range.start > 0 && content[range.start - 1] == '\n';

	if (between_lines)
		return (struct range){ start_of_line(content, range.start - 1), range.start };
	return (struct range){ start_of_line(content, range.start),
			       line_after(content, range.end - (range.end > range.start)) };
}

/*
 * Merges the replacements at `*at` that share lines into one edit, and advances `*at` past them.
 * Returns false if they conflict or are not valid UTF-8.
 */
static bool add_edit(json_t *edits, struct replacement ***at)
{
	const char *name = (**at)->file;
	const struct source_file *file = source_named(name);
	struct range lines = lines_touched(file->text, (**at)->range);
	size_t copied = lines.start;
	bool consistent = true;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (const struct replacement *r;
	     (r = **at) && source_named(r->file) == file &&
	     (lines_touched(file->text, r->range).start < lines.end || copied == lines.start);
	     (*at)++) {
		/*
		 * Only removals may overlap, as when two adjacent words are both removed with the
		 * space between them.
		 */
		consistent &= r->range.start >= copied || !*r->text;
		if (r->range.start > copied)
			fwrite(file->text + copied, 1, r->range.start - copied, f);
		fputs(r->text, f);
		copied = (size_t)max64((int64_t)copied, (int64_t)r->range.end);
		lines.end = (size_t)max64((int64_t)lines.end,
					  (int64_t)lines_touched(file->text, r->range).end);
	}
	fwrite(file->text + copied, 1, lines.end - copied, f);

	const char *old = text_in_range(file->text, lines), *new = buffer_end(&b);
	/* json_pack() fails for invalid UTF-8, which cannot go into a JSON report. */
	json_t *edit =
		json_pack("{ss sI ss ss}", "file", name, "line",
			  (json_int_t)line_number(file->text, lines.start), "old", old, "new", new);

	if (edit && !streq(old, new))
		json_array_append(edits, edit);
	json_decref(edit);
	return consistent && edit;
}

json_t *patch_edits(const struct patch *patch)
{
	json_t *edits = pool_json(json_array());

	if (patch->failed)
		return NULL;
	for (struct replacement **at = patch->replacements.items; at && *at;)
		if (!add_edit(edits, &at))
			return NULL;
	return json_array_size(edits) > 0 ? edits : NULL;
}

static int64_t line_past(const json_t *edit)
{
	const char *old = j_str(edit, "old");

	return j_int(edit, "line") + line_number(old, strlen(old)) - endswith(old, "\n");
}

static bool edits_overlap(const json_t *a, const json_t *b)
{
	return j_int(a, "line") < line_past(b) && j_int(b, "line") < line_past(a) &&
	       source_named(j_str(a, "file")) == source_named(j_str(b, "file"));
}

bool edits_accept(json_t *accepted, const json_t *edits)
{
	json_auto_t *new = json_array();

	J_FOREACH(edit, edits) {
		bool known = false;

		J_FOREACH(other, accepted)
			if (json_equal(edit, other))
				known = true;
			else if (edits_overlap(edit, other))
				return false;
		if (!known)
			json_array_append(new, edit);
	}
	json_array_extend(accepted, new);
	return true;
}

/*
 * Applies one edit to `lines`. Lines that the edit leaves unchanged keep their entry in `origins`.
 */
static void splice(json_t *lines, json_t *origins, const json_t *edit)
{
	json_auto_t *old = lines_split(j_str(edit, "old")), *new = lines_split(j_str(edit, "new"));
	json_auto_t *old_origins = json_array();
	size_t first = (size_t)j_int(edit, "line") - 1, unmatched = 0;

	for (size_t i = 0; i < json_array_size(old); i++) {
		json_array_append(old_origins, json_array_get(origins, first));
		json_array_remove(origins, first);
		json_array_remove(lines, first);
	}
	J_FOREACH(line, new) {
		size_t match = unmatched;

		while (match < json_array_size(old) &&
		       !json_equal(json_array_get(old, match), line))
			match++;
		json_array_insert(lines, first + J_INDEX(line), line);
		json_array_insert(origins, first + J_INDEX(line),
				  json_array_get(old_origins, match) ?: json_null());
		unmatched = match < json_array_size(old) ? match + 1 : unmatched;
	}
}

static int compare_from_the_bottom(const json_t *a, const json_t *b)
{
	return (j_int(a, "line") < j_int(b, "line")) - (j_int(a, "line") > j_int(b, "line"));
}

static void apply_to_file(struct source_file *file, json_t *edits)
{
	json_auto_t *lines = lines_split(file->text);

	if (!file->line_origins) {
		file->line_origins = pool_json(json_array());
		J_FOREACH(line, lines)
			json_array_append_new(file->line_origins,
					      json_integer((json_int_t)J_INDEX(line)));
	}
	j_sort(edits, compare_from_the_bottom);
	J_FOREACH(edit, edits)
		splice(lines, file->line_origins, edit);
	file->text = j_join(lines, "");
}

void edits_apply(const json_t *edits)
{
	json_auto_t *by_file = json_object();
	const char *name;
	json_t *own;

	J_FOREACH(edit, edits)
		json_array_append(j_array(by_file, source_named(j_str(edit, "file"))->name), edit);
	json_object_foreach(by_file, name, own)
		apply_to_file(source_named(name), own);
}
