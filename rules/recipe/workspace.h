/*
 * Tracks the files of a Containerfile stage, so that a path in the image can be traced to a file in
 * the build context.
 */
#pragma once

#include "lib/pool.h"

/* One COPY, mount or command that puts files at `target`. A later one hides an earlier one. */
struct copied_files {
	const char *source; /* An absolute path or glob; NULL if the content is unknown. */
	const char *target;
	const struct workspace *from; /* The source stage; NULL for the build context. */
	const struct copied_files *earlier;
};

/* A workspace is copied by assignment. */
struct workspace {
	const json_t *files;   /* The build context; see probes/files/requirements.h. */
	const char *directory; /* The working directory. */
	const struct copied_files *latest;
};

struct context_file {
	const char *path;    /* The file's path on the host. */
	const char *content; /* NULL if the file is absent or unknown. */
};

/* Records that `source` is copied to `target`, which is relative to the working directory. */
void workspace_place(struct workspace *workspace, const char *source, const char *target,
		     const struct workspace *from);

/* Notes the files that a command clones, edits or writes, whose content is then unknown. */
void workspace_note_command(struct workspace *workspace, const json_t *step);

/* Returns the build context's file for a path in the image, relative to the working directory. */
struct context_file workspace_file(const struct workspace *workspace, const char *path);

/* Returns the number of the first line of a file that contains `part`, or else 1. */
int64_t context_file_line(struct context_file file, const char *part);
