/* Bounded reads. Failures return NULL or -1 and leave the cause in errno. */
#pragma once

#include <sys/stat.h>

#include "lib/json.h"

#define TEXT_FILE_MAX MIB

#define FOREACH_DIRENT(entry, dir)                                    \
	for (struct dirent * entry; (dir) && (entry = readdir(dir));) \
		if (entry->d_name[0] != '.')

/* Opens a regular file without ever waiting; anything else is EISDIR or EBADFD. */
int open_regular(const char *path);

/* The caller frees the result. Past `limit` is EFBIG; a NUL byte is EILSEQ. */
char *read_file(const char *path, int64_t limit);
char *read_stream(int fd, int64_t limit);

/* Why one of the above failed, naming the limit. */
const char *read_error(int error, int64_t limit);

/*
 * These read a file that the user named, which may be "-" or a pipe. They exit on any error. The
 * caller frees the result.
 */
char *load_text(const char *path, int64_t limit);
json_t *load_json(const char *path, int64_t limit);

/* As load_json(), but an error is NULL and a line that names the file. */
json_t *read_json(const char *path, int64_t limit, const char **ret_problem);

const char *input_name(const char *path); /* for messages: "-" is standard input */

/* The real path of the running program, or NULL. It is looked up once. */
const char *program_path(void);

const char *read_link(const char *path);
const char *real_path(const char *path);
const char *absolute_path(const char *path); /* follows no link */
bool path_exists(const char *path);
json_t *list_directory(const char *path, const char *globs); /* a new array of paths, sorted */

/*
 * The same, but NULL on an error. Each entry takes the length of its path out of `budget`, and
 * errno is EDQUOT once that is spent.
 */
json_t *list_directory_within(const char *path, const char *globs, int64_t *budget);

const char *find_in_path(const char *program);

/* The stripped value of the first "Key: value", "Key=value" or "key value" line, or NULL. */
const char *field_of(const char *content, const char *key);
