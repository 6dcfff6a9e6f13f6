/* Reads and writes files of environment variables, whose syntax differs between programs. */
#pragma once

#include "lib/json.h"

enum env_syntax {
	ENV_LITERAL, /* --env-file of Docker and Podman: the rest of the line is the value */
	ENV_SYSTEMD, /* EnvironmentFile= of a systemd unit */
	ENV_COMPOSE, /* .env and env_file of Compose */
};

/*
 * Returns a new object that maps names to {value, line}. On failure, returns NULL and sets
 * `ret_error` to "FILE:LINE: CAUSE", which never contains a value. For an ENV_LITERAL file with a
 * line that only Docker rejects, both the object and the error are returned.
 */
json_t *env_file_parse(const char *content, const char *file, enum env_syntax syntax,
		       const char **ret_error);

/* Returns a NAME=VALUE line in the given syntax, or NULL if the syntax cannot express the value. */
const char *env_file_line(const char *name, const char *value, enum env_syntax syntax);
