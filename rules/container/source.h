/* Describes where a container is defined: a file, a Compose project or an existing container. */
#pragma once

#include "lib/json.h"

/* A container that was only planned has a source of all zeros. */
struct source {
	/* The parsed file. Only the reader and the rules of its format look inside. */
	const json_t *document;
	const char *file;

	/* Set for a service of a Compose project. */
	const json_t *project; /* See lib/formats/compose/project.h. */
	const char *compose_service;
	const json_t *starter; /* The systemd unit that starts the project, or NULL. */
	const json_t *build; /* The service's Containerfile, or NULL; see probes/files/compose.h. */
	bool disabled;	     /* True if the service's Compose profile is not active. */

	/* Set when the source is an existing container. See probes/live/inspect.h. */
	const json_t *state;

	bool named; /* True if the command line names this source itself, not just its directory. */
	bool has_installer; /* True if a generated install.sh is in the same directory. */
};

struct source source_describe(const json_t *document);

/*
 * Returns a pooled array of the files that the definition was read from. The array is empty for an
 * existing container.
 */
json_t *source_files(const struct source *source);
