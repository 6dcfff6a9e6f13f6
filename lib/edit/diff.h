/* The edits of a file as a unified diff. */
#pragma once

#include "lib/edit/source.h"

struct diff_style {
	const char *name; /* The file's name in the header. */
	size_t context;	  /* The number of unchanged lines around a change, at most. */
	/* A hunk gets less context where that keeps such a line out of it. May be NULL. */
	bool (*is_private)(const char *line);
};

const char *unified_diff(const struct source_file *file, const struct diff_style *style);
