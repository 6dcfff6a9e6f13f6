/* From a container that exists to the request that makes its like, with new device lines. */
#pragma once

#include "rules/container/binding.h"

struct migration {
	const struct binding *source;
	const struct format *format;   /* The one to write. */
	const struct container *makes; /* The container planned from the profile alone, or NULL. */
	const json_t *private_files;   /* The source files that other accounts cannot read. */
	struct request *request;
	/* Gets {file, line, key, what, needs_force} for all that is not carried over. */
	json_t *left;
	const char *directory; /* The absolute path of the directory of the source file. */
};

/* First what decides the plan: engine, device, models and ports. `given` are the flags. */
struct request carry_plan(const struct binding *binding, const struct request *given);

/* Then every other setting of the source. */
void carry_rest(const struct migration *migration);
