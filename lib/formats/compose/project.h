/*
 * A Compose project, as Docker Compose puts it together from its files.
 *
 *   project  name, directory, home
 *            files[]     those that it starts from, as "docker compose -f" would be given them
 *            sources[]   every file that was read
 *            merged_files[]  those whose services are the project's, unlike a file that is extended
 *            extensions[]    {file, service, base_file, base} for each use of extends
 *            document    all of them as one node; see lib/formats/yaml.h and merge.h
 *            profiles[]  those that COMPOSE_PROFILES turns on
 *            variables   by name, the values from the shell and .env that ${NAME} stands for
 *            private[]   [name, value] for all that .env and the env files set
 *            left_out[]  the nodes that include what is not on this machine
 *
 * Each service of the document also has "variables": by name, the nodes of its env_file and its
 * environment; and "absent": the nodes of the env_file entries that are required and not there.
 */
#pragma once

#include "lib/json.h"

#define COMPOSE_FILES "compose.yaml compose.yml docker-compose.yml docker-compose.yaml"
#define COMPOSE_OVERRIDES                                                         \
	"compose.override.yml compose.override.yaml docker-compose.override.yml " \
	"docker-compose.override.yaml"
#define COMPOSE_NESTING_MAX 16 /* of include, and of extends */

struct compose_source {
	/* Returns a pooled text; or NULL, with a cause unless the file is simply not there. */
	const char *(*read)(const char *path, const char **ret_cause);
	const json_t *environment; /* The shell's variables, as strings. They beat those of .env. */
	const char *cwd;
};

/*
 * A new project from `files`, or if there are none, from those that Compose finds in `directory`.
 * Else NULL and one line that names the file and the cause.
 */
json_t *compose_load(const struct compose_source *source, const char *directory,
		     const json_t *files, const char **ret_error);

/* Whether "docker compose up" starts a service without being given its name. */
bool compose_is_enabled(const json_t *project, const json_t *service);
