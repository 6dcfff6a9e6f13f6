/*
 * A temporary directory that holds, for "try", the files that a planned deployment would install.
 */
#pragma once

#include "rules/copy/copy.h"
#include "rules/plan/plan.h"

/*
 * Creates and fills the directory as `user` (may be NULL), and sets site->scratch. Exits on error.
 */
void trial_scratch_create(struct copy_site *site, const struct plan *plan, const char *user);

/* Removes a scratch directory. Does nothing if `path` is NULL. */
void trial_scratch_remove(const char *path);

/* Removes the scratch directories that killed runs have left behind. */
void trial_scratch_sweep(void);
