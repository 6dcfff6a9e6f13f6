/* Compose's ${VARIABLES}, and the .env files that set them. */
#pragma once

#include "lib/json.h"

#define COMPOSE_VALUE_MAX (128 * KIB) /* The kernel starts no program with a longer one. */

/* Objects of strings, by name. The first that has a name wins, and either may be NULL. */
struct compose_scope {
	const json_t *first, *second;
	json_t *used; /* If not NULL, it gets each variable that was looked up and has a value. */
	const char *unset; /* Becomes the first variable that had no value and no default. */
};

/* The text with its variables filled in, or NULL and the cause, which quotes no value. */
const char *compose_interpolate(const char *written, struct compose_scope *scope,
				const char **ret_problem);

/*
 * A new object with the variables of a file, each a node as in lib/formats/yaml.h; or NULL and
 * "FILE:LINE: CAUSE". A value may use those in `known`, and then those above it in the file.
 */
json_t *compose_env_parse(const char *content, const char *file, const json_t *known,
			  int64_t *budget, const char **ret_error);
