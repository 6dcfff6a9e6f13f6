/*
 * The file formats that define containers: how each is read and written, and how it spells a fix.
 */
#pragma once

#include "rules/container/edit/change.h"
#include "rules/host.h"

struct format {
	const char *name; /* Matches "format" in a parsed file. A file without that is a Quadlet. */
	const char *noun; /* The word that messages use for a container in this format. */
	unsigned rules;	  /* The RULE_* flag of the rules that apply only to this format. */

	/* Builds a container from a parsed file. The container may keep pointers into `parsed`. */
	struct container *(*read)(const json_t *parsed, const struct host *host);

	/* Returns a new object with the values for this format's templates. */
	json_t *(*values)(const struct container *container, const struct host *host);
	bool long_mounts; /* True if the paths of a mount may contain colons. */

	/* `line` returns the line that makes a change. `place` tells the user where to add it. */
	const char *(*line)(struct change change, const struct container *container,
			    const struct host *host);
	const char *place;
	/* True if one line can add several values; `line` gets them separated by newlines. */
	bool joins_values;

	/* Returns the edits that apply the changes to the user's files. */
	struct file_edits (*edit)(const struct changes *changes, const struct container *container,
				  const struct host *host);
};

extern const struct format quadlet_format, compose_format, command_format, systemd_format;

const struct format *format_of(const json_t *parsed);

/* Returns the host as the file's container sees it: with that container's runtime and account. */
struct host format_host(const json_t *parsed, const struct request *request, json_t *census);

/* Returns the container of a parsed file, including what the host's runtime adds implicitly. */
struct container *format_read(const json_t *parsed, const struct host *host);
