/* The files of a deployment that only the service's owner may read. */
#pragma once

#include "lib/formats/env-file.h"
#include "rules/container/format.h"

struct private_file {
	const char *name;
	enum env_syntax syntax;
};

/* The first has the engine's secret variables. The second has what ${NAME} in a unit stands for. */
struct private_file secrets_file(const struct format *format, const char *unit);
struct private_file references_file(const struct format *format, const char *unit);

/* The content of such a file, from strings by name. Exits on a value that it cannot hold. */
const char *private_file_text(struct private_file file, json_t *variables);
