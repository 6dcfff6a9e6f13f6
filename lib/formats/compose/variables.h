/* Compose's ${VARIABLE} interpolation, and the parser for .env files. */
#pragma once

#include "lib/json.h"

/* The kernel refuses to start a program with a longer environment variable or argument. */
#define COMPOSE_VALUE_MAX (128 * KIB)

/*
 * Variables for interpolation. `first` and `second` map names to strings, and `first` takes
 * precedence. Either may be NULL.
 */
struct compose_scope {
	const json_t *first, *second;
	json_t *used; /* If not NULL, receives each variable that was looked up and has a value. */
	const char *unset; /* Set to the first variable that had no value and no default. */
};

/*
 * Returns the text with its variables expanded. On failure, returns NULL and sets `ret_problem` to
 * a message that contains no variable's value.
 */
const char *compose_interpolate(const char *written, struct compose_scope *scope,
				const char **ret_problem);

/*
 * Parses an env file into a new object that maps names to nodes of lib/formats/yaml.h. Values may
 * refer to the variables in `known`, or else to those earlier in the file. On failure, returns NULL
 * and sets `ret_error` to "FILE:LINE: CAUSE".
 */
json_t *compose_env_parse(const char *content, const char *file, const json_t *known,
			  int64_t *budget, const char **ret_error);
