/* A kind of file that describes a container: how it is read and written, and how a fix is spelt. */
#pragma once

#include "rules/container/edit/change.h"
#include "rules/host.h"

struct format {
	const char *name; /* A parsed file has it as its "format"; one without is a Quadlet. */
	const char *noun; /* What messages call one of its containers. */
	unsigned rules;	  /* The flag of the rules that are about it alone. */

	/* From a parsed file, of which the container keeps what it needs. */
	struct container *(*read)(const json_t *parsed, const struct host *host);

	/* Its templates are filled in with the new object that this returns. */
	json_t *(*values)(const struct container *container, const struct host *host);
	bool long_mounts; /* The paths of a mount may hold colons. */

	/* The line that makes a change, and where a new line goes. */
	const char *(*line)(struct change change, const struct container *container,
			    const struct host *host);
	const char *place;
	bool joins_values; /* One line can add several values, which `line` gets separated by \n. */

	/* Carries the changes out in the user's files. */
	struct file_edits (*edit)(const struct changes *changes, const struct container *container,
				  const struct host *host);
};

extern const struct format quadlet_format, compose_format, command_format, systemd_format;

const struct format *format_of(const json_t *parsed);

/* The host as that file's container has it: with its runtime, and under its account. */
struct host format_host(const json_t *parsed, const struct request *request, json_t *census);

/* The container of a parsed file, with all that the host's runtime makes of it. */
struct container *format_read(const json_t *parsed, const struct host *host);
