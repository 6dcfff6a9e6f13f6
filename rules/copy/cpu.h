/*
 * Makes the copy of a service run on the CPU. The copy keeps its image and its devices, because a
 * GPU build may not start without the driver's libraries. Options and environment variables stop
 * the engine from using those devices.
 */
#pragma once

#include "rules/copy/copy.h"

/*
 * Rewrites the engine's arguments (`words`, which may be NULL) and environment variables for the
 * CPU. Does nothing unless site->on_cpu is set.
 */
void copy_move_to_cpu(const struct copy_site *site, json_t *words, json_t *variables);

/* Returns why copy_move_to_cpu() cannot work for this service, or NULL if it can. */
const char *copy_cannot_use_cpu(const struct binding *binding);
