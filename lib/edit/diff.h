/* Formats the edits of a file as a unified diff. */
#pragma once

#include "lib/edit/source.h"

struct diff_style {
	const char *name; /* file name in the diff header */
	size_t context;	  /* maximum number of unchanged lines around a change */
	/* Optional. Returns true for a line that must not be shown as context. */
	bool (*is_private)(const char *line);
};

const char *unified_diff(const struct source_file *file, const struct diff_style *style);
