/* Command lines that start Docker, Podman or Compose. Words are an array of strings. */
#pragma once

#include "lib/json.h"

struct run_line {
	const char *runtime; /* "docker" or "podman"; NULL when the line starts neither. */
	const char *verb;    /* "run", "compose", or NULL for any other. */
	size_t rest;	     /* The index of the first word after the verb. */
};

struct run_line run_line_find(const json_t *words);
