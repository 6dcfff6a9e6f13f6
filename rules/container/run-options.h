/* The options of "podman run" and "docker run", which every format comes down to. */
#pragma once

#include "rules/container/container.h"

/* Applies one option, by its long name. One that no rule asks about is passed over. */
void run_option_apply(struct container *container, const char *name, struct setting value);

/*
 * Reads the option that `word` starts, with its value from `word` itself or from `next`, which may
 * be NULL. Returns its long name, or NULL for one that run_option_apply() would pass over.
 */
const char *run_option_parse(const char *word, const char *next, const char **ret_value);
