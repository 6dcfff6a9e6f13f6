/* log_quote(). It is separate from log.c because rules use it and must not link to file I/O. */
#include "lib/formats/log.h"
#include "lib/secret.h"

#define EXAMINED_MAX (16 * KIB)

const char *log_quote(const char *line, int length)
{
	const char *whole =
		text("%.*s", (int)min64((int64_t)strcspn(line, "\n"), EXAMINED_MAX), line);

	return printable(strip(text("%.*s", length, secret_hide_quoted(whole))));
}
