/* Writes the helper's JSON output without a library, since the helper may only depend on libc. */
#include <inttypes.h>

#include "probes/helper/helper.h"

FILE *out;

void put_text(const char *s, size_t size)
{
	if (!s) {
		fputs("null", out);
		return;
	}
	fputc('"', out);
	for (size_t i = 0; i < size && s[i]; i++) {
		unsigned char c = (unsigned char)s[i];

		if (c < ' ' || c > '~' || c == '"' || c == '\\')
			fprintf(out, "\\u%04x", c);
		else
			fputc(c, out);
	}
	fputc('"', out);
}

void put_string(const char *key, const char *s, size_t size)
{
	fprintf(out, ",\"%s\":", key);
	put_text(s, size);
}

void put_size(const char *key, bool known, uint64_t bytes)
{
	if (known)
		fprintf(out, ",\"%s\":%" PRIu64, key, bytes > INT64_MAX ? INT64_MAX : bytes);
	else
		fprintf(out, ",\"%s\":null", key);
}

void begin_answer(const char *group, const char *name)
{
	fprintf(out, "\n{\"%s\":{", group);
	put_text(name, SIZE_MAX);
	fputc(':', out);
}

void end_answer(void)
{
	fputs("}}\n", out);
	fflush(out);
}
