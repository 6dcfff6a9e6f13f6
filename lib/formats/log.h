/* Reads and cleans up logs, which may contain prefixes, color codes and binary data. */
#pragma once

#include "lib/util.h"

#define LOG_MAX (16 * MIB)

struct log {
	const char *text;   /* NULL if there is no log */
	int64_t first_line; /* number of the first line in `text`, or UNKNOWN if not numbered */
	const char *name;
};

/*
 * Removes color codes and replaces control characters with spaces, in place, and NUL-terminates the
 * result. Line breaks are preserved.
 */
void log_clean(char *data, size_t size);

/*
 * Reads and cleans the last LOG_MAX bytes of a file or pipe. UTF-16 is converted if it has a byte
 * order mark. On failure, the result's `text` is NULL and errno is set.
 */
struct log log_read(int fd, const char *name);

/*
 * Returns the text up to the end of the line for use in a message, with secrets hidden and
 * truncated to `length` bytes.
 */
const char *log_quote(const char *line, int length);
