#include "lib/edit/unit-edit.h"

#include "lib/formats/unit.h"

struct range unit_value_range(struct patch *patch, const char *file, int64_t line)
{
	const char *content = patch_source(patch, file);
	struct range range = logical_line(content, line);

	range.start += strcspn(content + range.start, "=\n");
	if (range.start >= range.end) {
		patch->failed = true;
		return (struct range){ 0 };
	}
	range.start += 1 + strspn(content + range.start + 1, " \t");
	while (range.end > range.start && strchr(" \t", content[range.end - 1]))
		range.end--;
	return range;
}

void unit_replace_entry(struct patch *patch, const char *file, int64_t line, const char *lines)
{
	const char *content = patch_source(patch, file);
	struct range entry = logical_line(content, line);
	json_auto_t *old = lines_split(text_in_range(content, entry)), *kept = json_array();
	json_auto_t *added = j_split(lines, "\n");

	/* Keep any comment lines between the continuation lines of the old entry. */
	J_FOREACH_STR(part, old)
		if (in_globs("[#;]*", part + strspn(part, " \t")))
			j_add_str(kept, text("%.*s", (int)strcspn(part, "\r\n"), part));
	J_FOREACH_STR(part, added)
		j_add_str(kept, text("%s%s", line_indent(content, entry.start), part));
	if (json_array_size(kept) > 0)
		patch_replace(patch, file, entry, j_join(kept, line_break(content, entry.start)));
	else
		patch_remove_lines(patch, file, entry);
}

bool unit_owns_file(const json_t *unit, const char *file)
{
	return j_is(unit, "file", file) ||
	       (file &&
		streq(path_name(path_parent(file)), text("%s.d", path_name(j_show(unit, "file")))));
}

static const json_t *entry_to_follow(const json_t *unit, const char *section, const char *key)
{
	const json_t *last = unit_last_written(unit, section, key);

	if (last && unit_owns_file(unit, j_str(last, "file")))
		return last;
	last = NULL;
	J_FOREACH(entry, j_get(unit, "entries"))
		if (j_is(entry, "section", section) && j_is(entry, "file", j_str(unit, "file")))
			last = entry;
	return last;
}

void unit_add_entry(struct patch *patch, const json_t *unit, const char *section, const char *line)
{
	const json_t *above =
		entry_to_follow(unit, section, text("%.*s", (int)strcspn(line, "="), line));
	const char *file = j_str(above ?: unit, "file"), *content = patch_source(patch, file);

	if (patch->failed || !*content)
		return;
	if (above) {
		struct range entry = logical_line(content, j_int(above, "line"));

		patch_add_lines(patch, file, entry.end,
				text("%s%s", line_indent(content, entry.start), line));
		return;
	}

	json_auto_t *lines = j_split(line, "\n");
	const char *ending = line_break(content, strlen(content));

	patch_insert(patch, file, strlen(content),
		     text("%s%s[%s]%s%s%s", endswith(content, "\n") ? "" : ending, ending, section,
			  ending, j_join(lines, ending), ending));
}
