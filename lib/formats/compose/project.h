/*
 * Loads a Compose project from its files, as Docker Compose does.
 *
 *   project  name, directory, home
 *            files[]         top-level files, as they would be passed to "docker compose -f"
 *            sources[]       every file that was read
 *            merged_files[]  files whose services join the project (not those only extended)
 *            extensions[]    {file, service, base_file, base} for each use of extends
 *            document        all files merged into one node; see lib/formats/yaml.h and merge.h
 *            profiles[]      profiles enabled by COMPOSE_PROFILES
 *            variables       values for ${NAME} from the shell and .env, by name
 *            private[]       [name, value] for each variable set in .env or an env file
 *            left_out[]      include entries that were skipped because they are remote
 *
 * Each service in the document also has "variables", the nodes from its env_file and environment by
 * name, and "absent", the nodes of required env_file entries whose file is missing.
 */
#pragma once

#include "lib/json.h"

#define COMPOSE_FILES "compose.yaml compose.yml docker-compose.yml docker-compose.yaml"
#define COMPOSE_OVERRIDES                                                         \
	"compose.override.yml compose.override.yaml docker-compose.override.yml " \
	"docker-compose.override.yaml"
#define COMPOSE_NESTING_MAX 16 /* maximum depth of include and of extends */

struct compose_source {
	/*
	 * Returns a file's pooled text. On failure returns NULL, and sets `ret_cause` unless the
	 * file just does not exist.
	 */
	const char *(*read)(const char *path, const char **ret_cause);
	/* The shell's environment variables, as strings. They override those in .env. */
	const json_t *environment;
	const char *cwd;
};

/*
 * Returns a new project loaded from `files`, or from the default files in `directory` if `files` is
 * empty. On failure, returns NULL and sets `ret_error` to a line with the file and the cause.
 */
json_t *compose_load(const struct compose_source *source, const char *directory,
		     const json_t *files, const char **ret_error);

/* True if a plain "docker compose up" starts the service, given the active profiles. */
bool compose_is_enabled(const json_t *project, const json_t *service);
