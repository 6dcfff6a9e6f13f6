/* Which releases of two packages go together: the tables "bounds" and "pins" of frameworks.json. */
#pragma once

#include "lib/json.h"

/* Each `installed` is that of a struct stack, and may be NULL. */

enum bound_state {
	BOUND_UNRELATED, /* The row is about packages or releases that are not installed. */
	BOUND_KEPT,
	BOUND_OPEN, /* The package that the row limits is installed, but nothing pins it. */
	BOUND_BROKEN,
};

enum bound_state bound_state(const json_t *row, const json_t *installed);

/* The row as a requirement for pip, such as "torch<2.6". */
const char *bound_requirement(const json_t *row);

/* A sentence about a row that is open or broken. */
const char *bound_message(const json_t *row, const json_t *installed);

/*
 * A sentence about the first row of "bounds" that is broken, or NULL. "pins" are left out, since
 * whoever replaces PyTorch replaces its extensions with it.
 */
const char *bound_violated(const json_t *installed);
