#include "lib/util.h"

#include <ctype.h>
#include <fnmatch.h>
#include <libgen.h>
#include <locale.h>
#include <time.h>
#include <wchar.h>

static struct pooled {
	void *object;
	void (*release)(void *object);
} * pooled;
static size_t n_pooled, pool_capacity;

void *must(void *p)
{
	if (!p) {
		fputs("tts-preflight: out of memory\n", stderr);
		_exit(EXIT_USAGE);
	}
	return p;
}

void *pool_with(void *object, void (*release)(void *object))
{
	if (n_pooled == pool_capacity) {
		pool_capacity = pool_capacity ? 2 * pool_capacity : 256;
		pooled = must(reallocarray(pooled, pool_capacity, sizeof(*pooled)));
	}
	pooled[n_pooled++] = (struct pooled){ must(object), release };
	return object;
}

char *pool(char *allocated)
{
	return pool_with(allocated, free);
}

size_t pool_mark(void)
{
	return n_pooled;
}

void pool_release(size_t mark)
{
	for (; n_pooled > mark; n_pooled--)
		pooled[n_pooled - 1].release(pooled[n_pooled - 1].object);
}

char *vtext(const char *format, va_list ap)
{
	char *s;

	return pool(vasprintf(&s, format, ap) < 0 ? NULL : s);
}

char *text(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	char *s = vtext(format, ap);
	va_end(ap);
	return s;
}

FILE *buffer_begin(struct buffer *b)
{
	return b->f = must(open_memstream(&b->data, &b->size));
}

char *buffer_end(struct buffer *b)
{
	return pool(fclose(b->f) == 0 ? b->data : NULL);
}

bool streq(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

const char *startswith(const char *s, const char *prefix)
{
	size_t n = strlen(prefix);

	return s && strncmp(s, prefix, n) == 0 ? s + n : NULL;
}

bool endswith(const char *s, const char *suffix)
{
	return s && strlen(s) >= strlen(suffix) && streq(s + strlen(s) - strlen(suffix), suffix);
}

bool contains(const char *s, const char *part)
{
	return s && part && strstr(s, part);
}

bool in_words(const char *words, const char *word)
{
	while (words && word && *words) {
		size_t n = strcspn(words, " ");

		if (n > 0 && strncmp(words, word, n) == 0 && !word[n])
			return true;
		words += n + (words[n] != '\0');
	}
	return false;
}

/* fnmatch() is slow in a UTF-8 locale, and most globs already differ in their literal start. */
static bool matches_glob(const char *glob, size_t length, const char *name)
{
	size_t literal = strcspn(glob, "*?[\\,");

	if (strncmp(glob, name, literal) != 0)
		return false;
	if (literal == length)
		return !name[length];

	_cleanup_free_ char *copy = must(strndup(glob, length));

	return fnmatch(copy, name, 0) == 0;
}

bool in_globs(const char *globs, const char *name)
{
	while (globs && name) {
		size_t length = strcspn(globs, ",");

		if (matches_glob(globs, length, name))
			return true;
		globs = globs[length] ? globs + length + 1 : NULL;
	}
	return false;
}

bool made_of(const char *s, const char *punctuation)
{
	if (!s || !*s)
		return false;
	for (; *s; s++)
		if (!(isascii(*s) && isalnum(*s)) && !strchr(punctuation, *s))
			return false;
	return true;
}

char *lower_case(const char *s)
{
	char *lower = text("%s", s);

	for (char *c = lower; *c; c++)
		if (*c >= 'A' && *c <= 'Z')
			*c += 'a' - 'A';
	return lower;
}

char *strip(char *s)
{
	s += strspn(s, " \t\r\n");
	for (size_t n = strlen(s); n > 0 && strchr(" \t\r\n", s[n - 1]); n--)
		s[n - 1] = '\0';
	return s;
}

const char *path_name(const char *path)
{
	const char *slash = path ? strrchr(path, '/') : NULL;

	return slash ? slash + 1 : path;
}

const char *path_parent(const char *path)
{
	return dirname(text("%s", path));
}

/*
 * Returns the length in bytes of the UTF-8 character at `s`, or 0 if the character is invalid or a
 * control character.
 */
static size_t character_length(const char *s)
{
	static locale_t utf8;
	mbstate_t state = { 0 };
	wchar_t c;

	if (isascii(*s))
		return *s >= ' ' && *s != 0x7f;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

	locale_t before = uselocale(utf8);
	size_t n = mbrtowc(&c, s, strnlen(s, 4), &state);
	uselocale(before);
	return n >= 2 && n <= 4 && c >= 0xa0 && c <= 0x10ffff ? n : 0;
}

bool is_printable(const char *s)
{
	for (size_t n; *s; s += n) {
		n = character_length(s);
		if (n == 0)
			return false;
	}
	return true;
}

const char *printable(const char *s)
{
	struct buffer b;

	if (is_printable(s))
		return s;

	FILE *f = buffer_begin(&b);
	while (*s) {
		size_t n = character_length(s);

		if (n > 0)
			s += fwrite(s, 1, n, f);
		else
			fprintf(f, "\\x%02x", (unsigned char)*s++);
	}
	return buffer_end(&b);
}

double now_seconds(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}
