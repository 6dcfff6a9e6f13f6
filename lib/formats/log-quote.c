/* This is separate from log.c, which reads files, so that rules can use it. */
#include "lib/formats/log.h"
#include "lib/secret.h"

#define EXAMINED_MAX (16 * KIB)

const char *log_quote(const char *line, int length)
{
	const char *whole =
		text("%.*s", (int)min64((int64_t)strcspn(line, "\n"), EXAMINED_MAX), line);

	return printable(strip(text("%.*s", length, secret_hide_quoted(whole))));
}
