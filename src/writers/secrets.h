/* The files of a deployment that only the service's owner may read. */
#pragma once

#include "lib/formats/env-file.h"
#include "rules/container/format.h"

struct private_file {
	const char *name;
	enum env_syntax syntax;
};

/*
 * secrets_file() has the engine's secret environment variables. references_file() has the values
 * for each ${NAME} in the unit or the Compose file.
 */
struct private_file secrets_file(const struct format *format, const char *unit);
struct private_file references_file(const struct format *format, const char *unit);

/* Returns the content of a private file. Exits if the file's syntax cannot express a value. */
const char *private_file_text(struct private_file file, json_t *variables);
