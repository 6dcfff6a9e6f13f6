/* Where a container is defined, and who owns it. */
#pragma once

#include "lib/json.h"

/* A container that was only planned has a source of all zeros. */
struct source {
	/* The file as its format's reader parsed it, for that reader and that format's rules. */
	const json_t *document;
	const char *file;

	/* Set for a service of a Compose project. */
	const json_t *project; /* See lib/formats/compose/project.h. */
	const char *compose_service;
	const json_t *starter; /* The systemd unit that starts the project, or NULL. */
	const json_t *build;   /* Its Containerfile, as in probes/files/compose.h, or NULL. */
	bool disabled;	       /* Its Compose profile is off. */

	/* Set when the source is an existing container. See probes/live/inspect.h. */
	const json_t *state;

	bool named;	    /* The command line names it, and not just its directory. */
	bool has_installer; /* A generated install.sh lies beside it. */
};

struct source source_describe(const json_t *document);

/* A pooled array of the files that the definition was read from. An existing container has none. */
json_t *source_files(const struct source *source);
