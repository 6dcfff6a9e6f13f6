/* Positions in a text. Offsets count bytes from 0, and lines count from 1. */
#pragma once

#include "lib/json.h"

/* The bytes from `start` up to, but not including, `end`. */
struct range {
	size_t start, end;
};

/* The offset at which a line starts, or the length of the text if it has fewer lines. */
size_t line_offset(const char *content, int64_t line);
int64_t line_number(const char *content, size_t offset);

/* For the line that holds an offset: its start, its end before LF or CR LF, and the next start. */
size_t start_of_line(const char *content, size_t offset);
size_t end_of_line(const char *content, size_t offset);
size_t line_after(const char *content, size_t offset);

/* The spaces and tabs at the start of that line. */
const char *line_indent(const char *content, size_t offset);

/* "\n" or "\r\n", as that line or else the one before it ends. */
const char *line_break(const char *content, size_t offset);

/* Whether only spaces and tabs come before an offset on its line. */
bool line_is_blank_before(const char *content, size_t offset);

/*
 * A line together with those that a trailing backslash joins to it, as in units, udev rules and
 * Containerfiles. Comment lines in between belong to it. The range has no final line break.
 */
struct range logical_line(const char *content, int64_t line);
struct range logical_line_at(const char *content, size_t offset);

/* A new array of the lines, each with its line break. They need not be UTF-8. */
json_t *lines_split(const char *content);

const char *text_in_range(const char *content, struct range range);
