#include "lib/formats/log.h"

#include <errno.h>

#include "lib/encoding.h"

#define ESCAPE '\033'
#define CHUNK ((size_t)MIB)

void log_clean(char *data, size_t size)
{
	char *to = data;

	for (size_t i = 0; i < size; i++) {
		if (data[i] == ESCAPE && i + 1 < size && data[i + 1] == '[') {
			for (i += 2; i < size && data[i] >= ' ' && data[i] <= '?';)
				i++;
			i -= i < size && data[i] == '\n';
		} else {
			*to++ = (char)((unsigned char)data[i] < ' ' && data[i] != '\n' ? ' ' :
											 data[i]);
		}
	}
	*to = '\0';
}

static int64_t count_lines(const char *data, size_t size)
{
	int64_t n = 0;

	for (const char *s = data; (s = memchr(s, '\n', size - (size_t)(s - data))); s++)
		n++;
	return n;
}

struct log log_read(int fd, const char *name)
{
	const size_t kept = LOG_MAX;
	char *data = pool(must(malloc(2 * kept + 1)));
	struct log log = { .first_line = 1, .name = name };
	size_t size = 0;
	ssize_t n;

	do {
		n = read(fd, data + size, 2 * kept - size < CHUNK ? 2 * kept - size : CHUNK);
		if (n < 0 && errno != EINTR)
			return log;
		size += n > 0 ? (size_t)n : 0;
		if (size > kept && is_utf16(data, size)) {
			errno = EFBIG;
			return log;
		}
		if (size == 2 * kept || (n == 0 && size > kept)) {
			log.first_line += count_lines(data, size - kept);
			memmove(data, data + size - kept, kept);
			size = kept;
		}
	} while (n != 0);
	if (is_utf16(data, size)) {
		data = utf16_decode(data, size);
		if (!data)
			return log;
		size = strlen(data);
	}
	log_clean(data, size);
	log.text = data;
	return log;
}
