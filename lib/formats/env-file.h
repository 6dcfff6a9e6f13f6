/* Files of environment variables. Each program that reads one has a syntax of its own. */
#pragma once

#include "lib/json.h"

enum env_syntax {
	ENV_LITERAL, /* --env-file of Docker and Podman: the rest of the line is the value */
	ENV_SYSTEMD, /* EnvironmentFile= of a service */
	ENV_COMPOSE, /* .env and env_file */
};

/*
 * A new object of {value, line} by name; or NULL and "FILE:LINE: CAUSE", which quotes no value. A
 * literal file with a line that only Docker refuses gives both.
 */
json_t *env_file_parse(const char *content, const char *file, enum env_syntax syntax,
		       const char **ret_error);

/* The line that assigns a value, or NULL if that syntax cannot hold it. */
const char *env_file_line(const char *name, const char *value, enum env_syntax syntax);
