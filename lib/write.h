/* Atomic writes. Failures return NULL or -1 and leave the cause in errno. */
#pragma once

#include <sys/types.h>

/* Writes and syncs a temporary file beside `path`. Returns its name, for rename() or unlink(). */
const char *write_beside(const char *path, const char *content, mode_t mode);
int write_atomic(const char *path, const char *content);

/* A private temporary directory for a child's files. */
const char *scratch_create(void);
void scratch_remove(const char *path);
