/* Recognizes command lines, given as arrays of strings, that run Docker, Podman or Compose. */
#pragma once

#include "lib/json.h"

struct run_line {
	const char *runtime; /* "docker" or "podman"; NULL if the command is neither */
	const char *verb; /* "run" (also for create), "compose", or NULL for any other subcommand */
	size_t rest;	  /* The index of the first word after the verb. */
};

struct run_line run_line_find(const json_t *words);
