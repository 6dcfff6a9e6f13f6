#include "lib/edit/lines.h"

size_t line_offset(const char *content, int64_t line)
{
	size_t offset = 0;

	while (--line > 0 && content[offset])
		offset = line_after(content, offset);
	return offset;
}

int64_t line_number(const char *content, size_t offset)
{
	const char *end = content + offset;
	int64_t line = 1;

	for (const char *s = content; (s = memchr(s, '\n', (size_t)(end - s))); s++)
		line++;
	return line;
}

size_t start_of_line(const char *content, size_t offset)
{
	const char *previous = memrchr(content, '\n', offset);

	return previous ? (size_t)(previous - content) + 1 : 0;
}

size_t end_of_line(const char *content, size_t offset)
{
	size_t end = (size_t)(strchrnul(content + offset, '\n') - content);

	return end > 0 && content[end] && content[end - 1] == '\r' ? end - 1 : end;
}

size_t line_after(const char *content, size_t offset)
{
	const char *end = strchrnul(content + offset, '\n');

	return (size_t)(end - content) + (*end == '\n');
}

const char *line_indent(const char *content, size_t offset)
{
	const char *line = content + start_of_line(content, offset);

	return text("%.*s", (int)strspn(line, " \t"), line);
}

const char *line_break(const char *content, size_t offset)
{
	const char *end = strchr(content + offset, '\n') ?: memrchr(content, '\n', offset);

	return end && end > content && end[-1] == '\r' ? "\r\n" : "\n";
}

bool line_is_blank_before(const char *content, size_t offset)
{
	size_t start = start_of_line(content, offset);

	return start + strspn(content + start, " \t") >= offset;
}

static bool is_comment_line(const char *content, size_t start)
{
	char first = content[start + strspn(content + start, " \t")];

	return first == '#' || first == ';';
}

static bool is_continued(const char *content, size_t start)
{
	size_t end = end_of_line(content, start);

	while (end > start && strchr(" \t", content[end - 1]))
		end--;
	return end > start && content[end - 1] == '\\';
}

static size_t first_of_logical_line(const char *content, size_t start)
{
	for (size_t above = start; above > 0;) {
		above = start_of_line(content, above - 1);
		if (is_comment_line(content, above))
			continue;
		if (!is_continued(content, above))
			break;
		start = above;
	}
	return start;
}

struct range logical_line(const char *content, int64_t line)
{
	return logical_line_at(content, line_offset(content, line));
}

struct range logical_line_at(const char *content, size_t offset)
{
	size_t last = start_of_line(content, offset), first = first_of_logical_line(content, last);

	while ((is_continued(content, last) || (last > first && is_comment_line(content, last))) &&
	       content[line_after(content, last)])
		last = line_after(content, last);
	return (struct range){ first, end_of_line(content, last) };
}

json_t *lines_split(const char *content)
{
	json_t *lines = json_array();

	for (size_t start = 0, next; content[start]; start = next) {
		next = line_after(content, start);
		json_array_append_new(lines, json_stringn_nocheck(content + start, next - start));
	}
	return lines;
}

const char *text_in_range(const char *content, struct range range)
{
	return pool(strndup(content + range.start, range.end - range.start));
}
