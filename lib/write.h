/* Atomic writes. Failures return NULL or -1 and leave the cause in errno. */
#pragma once

#include <sys/types.h>

/* A file's next content, in a temporary file beside it. */
struct draft {
	const char *target, *temporary;
	int fd;
};

/*
 * Writes and syncs a draft for `path`, or for the file that it links to, which need not exist. An
 * existing file passes on its owner and permissions, and must be regular (EISDIR, EBADFD). But a
 * `mode` for the owner alone always holds. Drafts that a killed process left for that file are
 * removed.
 */
int draft_write(struct draft *draft, const char *path, const char *content, mode_t mode);

/* One of these ends each draft that was written. */
int draft_commit(struct draft *draft);
void draft_discard(struct draft *draft);

/* Removes the drafts for `path` whose writer has died. */
void remove_abandoned_drafts(const char *path);

/* Replaces a regular file through a draft, and appends to anything else. */
int write_atomic(const char *path, const char *content);

/* A private temporary directory for a child's files. */
const char *scratch_create(void);
void scratch_remove(const char *path);
