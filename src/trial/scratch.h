/* A temporary directory that stands for the files which a planned deployment would install. */
#pragma once

#include "rules/copy/copy.h"
#include "rules/plan/plan.h"

/* Creates and fills it as `user`, who may be NULL, and sets it in `site`. Exits on an error. */
void trial_scratch_create(struct copy_site *site, const struct plan *plan, const char *user);

/* `path` may be NULL. */
void trial_scratch_remove(const char *path);

/* Removes those that killed runs have left. */
void trial_scratch_sweep(void);
