#include "lib/encoding.h"

#include <iconv.h>

bool is_utf16(const char *data, size_t size)
{
	return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

char *utf16_decode(const char *data, size_t size)
{
	size_t room = size / 2 * 3;
	char *decoded = pool(must(calloc(room + 1, 1))), *in = (char *)data, *out = decoded;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return NULL;

	bool whole = iconv(converter, &in, &size, &out, &room) != (size_t)-1;

	iconv_close(converter);
	return whole ? decoded : NULL;
}
