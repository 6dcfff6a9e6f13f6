/* Writes files atomically. On failure, functions return NULL or -1 and set errno. */
#pragma once

#include <sys/types.h>

/* A draft holds the new content of a file in a temporary file in the same directory. */
struct draft {
	const char *target, *temporary;
	int fd;
};

/*
 * Writes and syncs a draft for `path` or, if that is a symlink, for its target, which need not
 * exist. An existing file must be regular (else EISDIR or EBADFD), and the draft takes its owner
 * and permissions. A `mode` that grants access only to the owner overrides those permissions.
 * Drafts that a killed process left for the same file are removed.
 */
int draft_write(struct draft *draft, const char *path, const char *content, mode_t mode);

/* Every successful draft_write() must be followed by one of these calls. */
int draft_commit(struct draft *draft);
void draft_discard(struct draft *draft);

/* Removes the drafts for `path` whose writer has died. */
void remove_abandoned_drafts(const char *path);

/* Replaces a regular file atomically. Appends to anything else, such as a device or a pipe. */
int write_atomic(const char *path, const char *content);

/* The two functions below create and recursively remove a private temporary directory for a child
 * process's files. */
const char *scratch_create(void);
void scratch_remove(const char *path);
