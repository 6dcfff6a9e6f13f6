/* A log as people paste it: with prefixes, colour codes and binary junk. */
#pragma once

#include "lib/util.h"

#define LOG_MAX (16 * MIB)

struct log {
	const char *text;   /* NULL when there is none. */
	int64_t first_line; /* The number of its first line, or UNKNOWN where lines have none. */
	const char *name;
};

/* Takes colour codes and control characters out, in place, and ends the text. Every line stays one.
 */
void log_clean(char *data, size_t size);

/*
 * The last LOG_MAX bytes of a file or pipe, cleaned. UTF-16 is converted if it has a byte order
 * mark. With no text, errno says why.
 */
struct log log_read(int fd, const char *name);

/* The rest of a line as a message shows it: with no secrets, and at most `length` bytes long. */
const char *log_quote(const char *line, int length);
