/* Converts between byte offsets and lines in a text. Offsets start at 0, and lines at 1. */
#pragma once

#include "lib/json.h"

/* The bytes from `start` up to, but not including, `end`. */
struct range {
	size_t start, end;
};

/* Returns the offset at which a line starts, or the length of the text if there is no such line. */
size_t line_offset(const char *content, int64_t line);
int64_t line_number(const char *content, size_t offset);

/*
 * For the line that contains `offset`, these return its start, its end (before LF or CR LF), and
 * the start of the next line.
 */
size_t start_of_line(const char *content, size_t offset);
size_t end_of_line(const char *content, size_t offset);
size_t line_after(const char *content, size_t offset);

/* Returns the leading spaces and tabs of the line that contains `offset`. */
const char *line_indent(const char *content, size_t offset);

/*
 * Returns the line ending, "\n" or "\r\n", of the line that contains `offset`. An unterminated last
 * line takes the ending of the line before it.
 */
const char *line_break(const char *content, size_t offset);

/* True if only spaces and tabs precede `offset` on its line. */
bool line_is_blank_before(const char *content, size_t offset);

/*
 * These return the range of a line and all lines joined to it by trailing backslashes, as in units,
 * udev rules and Containerfiles. The range includes comment lines in between, but not the final
 * line break.
 */
struct range logical_line(const char *content, int64_t line);
struct range logical_line_at(const char *content, size_t offset);

/* Returns a new array of the lines, each with its line break. The text need not be UTF-8. */
json_t *lines_split(const char *content);

const char *text_in_range(const char *content, struct range range);
