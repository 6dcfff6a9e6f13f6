/*
 * Reads files and directories with size limits. On failure, functions return NULL or -1 and set
 * errno.
 */
#pragma once

#include <sys/stat.h>

#include "lib/json.h"

#define TEXT_FILE_MAX MIB

#define FOREACH_DIRENT(entry, dir)                                    \
	for (struct dirent * entry; (dir) && (entry = readdir(dir));) \
		if (entry->d_name[0] != '.')

/* Opens a regular file without blocking. Other file types fail with EISDIR or EBADFD. */
int open_regular(const char *path);

/*
 * These read all input into a string that the caller frees. They fail with EFBIG if the input
 * exceeds `limit`, and with EILSEQ if it contains a NUL byte.
 */
char *read_file(const char *path, int64_t limit);
char *read_stream(int fd, int64_t limit);

/* Like strerror() for the errors of the functions above, but mentions the size limit. */
const char *read_error(int error, int64_t limit);

/*
 * These read a file that the user named, which may be "-" or a pipe. They exit on any error. The
 * caller frees the result.
 */
char *load_text(const char *path, int64_t limit);
json_t *load_json(const char *path, int64_t limit);

/* Like load_json(), but on error returns NULL and sets a message that names the file. */
json_t *read_json(const char *path, int64_t limit, const char **ret_problem);

const char *input_name(const char *path); /* returns the path, or "standard input" for "-" */

/* Returns the real path of the running program, or NULL. The result is cached. */
const char *program_path(void);

const char *read_link(const char *path);
const char *real_path(const char *path);
const char *absolute_path(const char *path); /* does not resolve symlinks */
bool path_exists(const char *path);
/* Returns a new sorted array of the paths of the non-hidden entries that match `globs`. */
json_t *list_directory(const char *path, const char *globs);

/*
 * Like list_directory(), but returns NULL on error. The length of each entry's path is subtracted
 * from `budget`, and the call fails with EDQUOT when the budget runs out.
 */
json_t *list_directory_within(const char *path, const char *globs, int64_t *budget);

const char *find_in_path(const char *program);

/*
 * Returns the stripped value of the first "Key: value", "Key=value" or "key value" line, or NULL.
 */
const char *field_of(const char *content, const char *key);
