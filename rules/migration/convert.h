/*
 * Converts an existing container definition to a request that generates an equivalent deployment,
 * with new device settings.
 */
#pragma once

#include "rules/container/binding.h"

struct migration {
	const struct binding *source;
	const struct format *format;   /* The format to write. */
	const struct container *makes; /* The container planned from the profile alone, or NULL. */
	const json_t *private_files;   /* The source files that other accounts cannot read. */
	struct request *request;
	/*
	 * Receives {file, line, key, what, needs_force} for each setting that is not carried over.
	 */
	json_t *left;
	const char *directory; /* The absolute path of the directory of the source file. */
};

/*
 * First step: returns a request with the settings that determine the plan, namely the engine,
 * device, models and ports. `given` holds the command-line options.
 */
struct request carry_plan(const struct binding *binding, const struct request *given);

/* Second step: carries over every other setting of the source. */
void carry_rest(const struct migration *migration);
