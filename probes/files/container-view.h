/* Files as an engine sees them: through its mounts, and in the layers of its image or on the host.
 */
#pragma once

#include "lib/json.h"

struct view {
	bool contained;	      /* If not, whatever no mount covers is the host's own file. */
	const json_t *layers; /* As in probes/files/layers.h, or NULL. */
	const json_t *mounts; /* {target, path}. The path is null where the host's is unknown. */
	const char *user;     /* Root looks with the rights of this account, if one is given. */
};

/*
 * Walks an absolute path, and follows links as the engine would. Returns NULL if something on the
 * way cannot be seen, and otherwise a pooled object with:
 *   path, exists
 *   way[]       each directory that it passes, and last the file itself if that exists
 *   last        the last entry of the way
 *   link        {path, target} of the last link that was followed
 *   covered     it does not exist, but the image has it below a mount
 *   free_bytes, read_only   of the file system, where the way ends outside the image
 *   empty       for a directory outside the image
 *   first_line  for a regular file that is not ELF; a carriage return at its end is kept
 *   machine     the e_machine of an ELF file
 * An entry of the way has path, file (on the host), directory, in_image, and the members that
 * permissions_read() gives.
 */
json_t *view_look_up(const struct view *view, const char *path);

/* A pooled array of the names in a directory that match the globs. */
json_t *view_list(const struct view *view, const char *path, const char *globs);

/* The pooled content of a text file, or NULL. */
char *view_read(const struct view *view, const char *path);
