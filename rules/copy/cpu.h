/*
 * Moves a copy to the CPU. It keeps its image and its devices, since a GPU build may not start
 * without the driver's libraries. Its options and variables then keep it off those devices.
 */
#pragma once

#include "rules/copy/copy.h"

/* Changes the engine's arguments and variables, if the site asks for the CPU. `words` may be NULL.
 */
void copy_move_to_cpu(const struct copy_site *site, json_t *words, json_t *variables);

/* Why the service cannot be moved to the CPU in that way, or NULL. */
const char *copy_cannot_use_cpu(const struct binding *binding);
