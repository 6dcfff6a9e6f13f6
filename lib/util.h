/* Allocation, strings and fatal errors. */
#pragma once

#include <dirent.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define EXIT_UNPROVEN 3

/* Every count and size is an int64_t that is UNKNOWN or within 0..NUMBER_MAX, so sums are safe. */
#define UNKNOWN INT64_C(-1)
#define NUMBER_MAX (INT64_C(1) << 57)

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (MIB * KIB)

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define FOREACH_ROW(row, table) \
	for (__typeof__(&(table)[0]) row = (table); row < (table) + ARRAY_SIZE(table); row++)

/* Splits the writable string `content` into lines, and skips the empty ones. */
#define FOREACH_LINE(line, content)                                                   \
	for (char *line##_rest = NULL,                                                \
		  *line = (content) ? strtok_r((content), "\n", &line##_rest) : NULL; \
	     line; line = strtok_r(NULL, "\n", &line##_rest))

#define _printf_(a, b) __attribute__((format(printf, a, b)))
#define _cleanup_(f) __attribute__((cleanup(f)))
#define _cleanup_free_ _cleanup_(freep)
#define _cleanup_close_ _cleanup_(closep)
#define _cleanup_fclose_ _cleanup_(fclosep)
#define _cleanup_closedir_ _cleanup_(closedirp)

static inline void freep(void *p)
{
	free(*(void **)p);
}

static inline void closep(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void fclosep(FILE **f)
{
	if (*f)
		fclose(*f);
}

static inline void closedirp(DIR **d)
{
	if (*d)
		closedir(*d);
}

static inline int64_t min64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* Adds two numbers, ignoring an UNKNOWN one. The sum is UNKNOWN only if both are. */
static inline int64_t add_known(int64_t a, int64_t b)
{
	return a < 0 || b < 0 ? max64(a, b) : min64(a + b, NUMBER_MAX);
}

/* notice() and die() print one line to standard error. die() then exits with EXIT_USAGE. */
void notice(const char *format, ...) _printf_(1, 2);
_Noreturn void die(const char *format, ...) _printf_(1, 2);

/* Returns `p`, or exits with "out of memory" if `p` is NULL. */
void *must(void *p) __attribute__((returns_nonnull));

/*
 * Most strings are small and needed until the report is printed, so they are owned by a pool that
 * lasts as long as the process. Every function that returns `const char *` or `char *` returns a
 * pooled string, unless documented otherwise.
 */
char *pool(char *allocated) __attribute__((returns_nonnull));
void *pool_with(void *object, void (*release)(void *object)) __attribute__((returns_nonnull));

/* pool_release() frees everything pooled since pool_mark() returned `mark`; 0 frees everything. */
size_t pool_mark(void);
void pool_release(size_t mark);
char *text(const char *format, ...) _printf_(1, 2) __attribute__((returns_nonnull));
char *vtext(const char *format, va_list ap) _printf_(1, 0) __attribute__((returns_nonnull));

/* A string under construction: write to `f`, then take the pooled result from buffer_end(). */
struct buffer {
	FILE *f;
	char *data;
	size_t size;
};
FILE *buffer_begin(struct buffer *b);
char *buffer_end(struct buffer *b);

/* The string tests below accept NULL strings. NULL matches nothing, not even another NULL. */
bool streq(const char *a, const char *b);
/* Returns the text after the prefix, or NULL. */
const char *startswith(const char *s, const char *prefix);
bool endswith(const char *s, const char *suffix);
bool contains(const char *s, const char *part);
bool in_words(const char *words, const char *word); /* `words` is separated by spaces */
bool in_globs(const char *globs, const char *name); /* `globs` is separated by commas */
/* True if `s` is not empty and has only ASCII letters, digits and characters in `punctuation`. */
bool made_of(const char *s, const char *punctuation);

static inline const char *either(const char *s, const char *fallback)
{
	return s ? s : fallback;
}

char *strip(char *s);
char *lower_case(const char *s); /* converts ASCII letters only */
const char *path_name(const char *path);
const char *path_parent(const char *path);

/* Returns `s` with control characters and invalid UTF-8 bytes replaced by \xNN. */
const char *printable(const char *s);
bool is_printable(const char *s);

double now_seconds(void);
