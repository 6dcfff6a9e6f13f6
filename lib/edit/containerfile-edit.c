#include "lib/edit/containerfile-edit.h"

#include "lib/pattern.h"

#define HEREDOC "<<-?[\"']?([A-Za-z_][A-Za-z0-9_]*)"

struct located_words instruction_words(struct patch *patch, const char *file, int64_t line)
{
	return words_locate(patch, file, logical_line(patch_source(patch, file), line));
}

/* Returns the end offset of an instruction, including its heredoc if it has one. */
static size_t end_with_heredoc(const char *content, struct range instruction)
{
	const char *delimiter = pattern_capture(HEREDOC, text_in_range(content, instruction));

	for (size_t at = line_after(content, instruction.end); delimiter && content[at];
	     at = line_after(content, at))
		if (streq(strip(text("%.*s", (int)(end_of_line(content, at) - at), content + at)),
			  delimiter))
			return end_of_line(content, at);
	return instruction.end;
}

void instruction_add_below(struct patch *patch, const char *file, int64_t line, const char *added)
{
	const char *content = patch_source(patch, file);
	size_t wanted = line_offset(content, line), end = 0;

	/* Fail if an escape directive is present, since a backslash may then not continue lines. */
	patch->failed |= line <= 0 || !content[wanted] ||
			 matches_pattern("#[ \t]*[Ee]scape.*",
					 text_in_range(content, logical_line(content, 1)));
	if (patch->failed)
		return;
	/* Scan from the top, the only way to distinguish instructions from heredoc lines. */
	for (size_t at = 0; at <= wanted; at = line_after(content, end)) {
		size_t first = at + strspn(content + at, " \t");

		end = content[first] == '#' ?
			      end_of_line(content, at) :
			      end_with_heredoc(content, logical_line_at(content, at));
	}
	patch_add_lines(patch, file, end, added);
}

void instruction_set_base(struct patch *patch, const char *file, int64_t line, const char *old,
			  const char *base)
{
	word_replace(patch,
		     words_find(patch, instruction_words(patch, file, line), line, old, false), old,
		     base);
}
