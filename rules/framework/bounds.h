/*
 * Version constraints between two Python packages, from the tables "bounds" and "pins" in
 * frameworks.json.
 */
#pragma once

#include "lib/json.h"

/* In these functions, `installed` is the member of that name in struct stack, and may be NULL. */

enum bound_state {
	BOUND_UNRELATED, /* The row is about packages or releases that are not installed. */
	BOUND_KEPT,
	BOUND_OPEN, /* The constrained package is installed, but its version is not pinned. */
	BOUND_BROKEN,
};

enum bound_state bound_state(const json_t *row, const json_t *installed);

/* Returns the row's constraint as a pip requirement, such as "torch<2.6". */
const char *bound_requirement(const json_t *row);

/* Returns the message for a row whose state is BOUND_OPEN or BOUND_BROKEN. */
const char *bound_message(const json_t *row, const json_t *installed);

/*
 * Returns the message for the first violated row of "bounds", or NULL. The table "pins" is not
 * checked, because PyTorch's extensions are always replaced together with PyTorch.
 */
const char *bound_violated(const json_t *installed);
