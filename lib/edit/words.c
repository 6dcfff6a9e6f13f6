#include "lib/edit/words.h"

#define BLANKS " \t\r\n"

bool word_is_plain(const char *s)
{
	return made_of(s, "_-+=:,./@");
}

static bool is_continuation(const char *s)
{
	return *s == '\\' && s[1 + strspn(s + 1, " \t\r")] == '\n';
}

static size_t skip_gap(const char *content, size_t at, size_t end)
{
	while (at < end)
		if (content[at] == '#' ||
		    (content[at] == ';' && line_is_blank_before(content, at)) ||
		    is_continuation(content + at))
			at = line_after(content, at);
		else if (strchr(BLANKS, content[at]))
			at++;
		else
			break;
	return at;
}

/* Writes the unquoted word that starts at offset `at` to `value`. Returns the word's end offset. */
static size_t read_word(FILE *value, const char *content, size_t at, size_t end)
{
	char quote = '\0';
	int depth = 0; /* The number of open command substitutions. */

	for (size_t start = at; at < end; at++) {
		char c = content[at];
		bool bare = !quote && depth == 0;

		if (bare && (strchr(BLANKS, c) || is_continuation(content + at)))
			break;
		if (bare && strchr(";&|", c) && at > start && !strchr(";&|", content[at - 1]))
			break;
		if (c == quote || (!quote && strchr("\"'", c))) {
			quote = (char)(quote ? '\0' : c);
			continue;
		}
		depth += (startswith(content + at, "$(") != NULL) - (depth > 0 && c == ')');
		if (c == '\\' && quote != '\'' && at + 1 < end)
			c = content[++at];
		fputc(c, value);
	}
	return at;
}

struct located_words words_locate(struct patch *patch, const char *file, struct range range)
{
	const char *content = patch_source(patch, file);
	const struct located_word *previous = NULL;
	struct located_words words = { 0 };

	for (size_t at = range.start;
	     !patch->failed && (at = skip_gap(content, at, range.end)) < range.end;) {
		struct buffer b;
		const struct range place = { at,
					     read_word(buffer_begin(&b), content, at, range.end) };
		struct located_word *word =
			POOL_NEW(struct located_word, file, place, buffer_end(&b), previous);

		LIST_APPEND(words.list, word);
		previous = word;
		at = place.end;
	}
	return words;
}

static bool is_value_of_option(const struct located_word *word, const char *value)
{
	if (streq(word->value, value))
		return word->previous && in_globs("-[!-],--*", word->previous->value) &&
		       !contains(word->previous->value, "=");
	if (startswith(word->value, "--"))
		return streq(startswith(strchr(word->value, '='), "="), value);
	return in_globs("-[!-]?*", word->value) &&
	       (streq(word->value + 2, value) || streq(startswith(word->value + 2, "="), value));
}

const struct located_word *words_find(struct patch *patch, struct located_words words, int64_t line,
				      const char *value, bool is_option)
{
	size_t from = words.list.n ? line_offset(source_text(words.list.items[0]->file), line) : 0;

	FOREACH_ITEM(word, words.list)
		if (word->range.start >= from &&
		    (is_option ? is_value_of_option(word, value) : streq(word->value, value)))
			return word;
	patch->failed = true;
	return NULL;
}

void word_replace(struct patch *patch, const struct located_word *word, const char *old,
		  const char *new_text)
{
	patch->failed |= !word_is_plain(new_text);
	if (word)
		patch_substitute(patch, word->file, word->range, old, new_text);
}

static size_t skip_blanks_back(const char *content, size_t offset)
{
	while (offset > 0 && strchr(" \t", content[offset - 1]))
		offset--;
	return offset;
}

void words_remove(struct patch *patch, const struct located_word *first,
		  const struct located_word *last)
{
	if (!first || !last)
		return;

	const char *content = source_text(first->file);
	struct range range = { first->range.start, last->range.end };
	size_t next = range.end + strspn(content + range.end, " \t");
	bool starts_line = line_is_blank_before(content, range.start);

	if (starts_line && is_continuation(content + next)) {
		patch_remove_lines(patch, first->file, range);
		return;
	}
	if (starts_line && next == end_of_line(content, next) && first->previous) {
		/*
		 * Remove the backslash on the line above too, but fail rather than delete a
		 * comment.
		 */
		range.start = first->previous->range.end;
		patch->failed |= contains(text_in_range(content, range), "#");
	} else if (starts_line || !first->previous) {
		range.end = next;
	} else {
		range.start = skip_blanks_back(content, range.start);
	}
	patch_replace(patch, first->file, range, "");
}

/* Returns a backslash, a line break and the indentation of the word's line. */
static const char *continuation_like(const struct located_word *word)
{
	const char *content = source_text(word->file);

	return text(" \\%s%s", line_break(content, word->range.start),
		    line_indent(content, word->range.start));
}

static bool starts_its_line(const struct located_word *word)
{
	return word && word->previous &&
	       line_is_blank_before(source_text(word->file), word->range.start);
}

void words_insert_before(struct patch *patch, const struct located_word *word, const char *new_text)
{
	if (word)
		patch_insert(patch, word->file, word->range.start,
			     text("%s%s", new_text,
				  starts_its_line(word) ? continuation_like(word) : " "));
}

void words_insert_after(struct patch *patch, const struct located_word *word, const char *new_text)
{
	if (!word)
		return;

	bool own_line = starts_its_line(word) ||
			(starts_its_line(word->previous) && *word->previous->value == '-');

	patch_insert(patch, word->file, word->range.end,
		     text("%s%s", own_line ? continuation_like(word) : " ", new_text));
}
