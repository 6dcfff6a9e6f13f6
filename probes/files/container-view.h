/*
 * Looks up files as an engine sees them: in its mounts, and otherwise in its image's layers or on
 * the host.
 */
#pragma once

#include "lib/json.h"

struct view {
	/* True in a container. If false, paths outside the mounts are the host's own files. */
	bool contained;
	const json_t *layers; /* The image's layer directories, or NULL. */
	/* Array of {target, path}. "path" is the source on the host, or null if unknown. */
	const json_t *mounts;
	const char *user; /* If set, root looks up files with this account's permissions. */
};

/*
 * Resolves an absolute path, following symlinks as the engine would. Returns NULL if a component
 * cannot be examined, and otherwise a pooled object with:
 *   path, exists
 *   way[]       each directory along the path, then the file itself if it exists
 *   last        the last entry of way[]
 *   link        {path, target} of the last link that was followed
 *   covered     the image has the file, but a mount hides it
 *   free_bytes, read_only   of the file system, if the last entry is outside the image
 *   empty       for a directory outside the image
 *   first_line  for a regular file that is not ELF; a carriage return at its end is kept
 *   machine     the e_machine of an ELF file
 * An entry of way[] has path, file (on the host), directory, in_image, and the members that
 * permissions_read() sets.
 */
json_t *view_look_up(const struct view *view, const char *path);

/* Returns a pooled array of the names in a directory that match the globs. */
json_t *view_list(const struct view *view, const char *path, const char *globs);

/* Returns the pooled content of a text file, or NULL. */
char *view_read(const struct view *view, const char *path);
