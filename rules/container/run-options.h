/* The options of "podman run" and "docker run", which every format comes down to. */
#pragma once

#include "rules/container/container.h"

/* Applies one option, by its long name. One that no rule asks about is passed over. */
void run_option_apply(struct container *container, const char *name, struct setting value);

/* The same for an option that the user wrote as such, and that the client can be asked about. */
void run_option_apply_typed(struct container *container, const struct argument *option,
			    struct setting value);

/* Parses the words that follow "run", up to the image. Options get their long names. */
struct command_line run_options_parse(const json_t *words);

/* Whether an option, given with its dashes, takes no value. */
bool run_option_is_switch(const char *name);
