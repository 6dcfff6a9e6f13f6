/* Parses the options of "podman run" and "docker run". Every format is translated into these. */
#pragma once

#include "rules/container/container.h"

/* Applies one option, given by its long name. An option that no rule needs is only recorded. */
void run_option_apply(struct container *container, const char *name, struct setting value);

/*
 * Like run_option_apply(), for an option that the user wrote as a command-line option, so that the
 * docker or podman client can be asked whether it accepts it.
 */
void run_option_apply_typed(struct container *container, const struct argument *option,
			    struct setting value);

/* Parses the words that follow "run", up to the image. Options get their long names. */
struct command_line run_options_parse(const json_t *words);

/* True if an option, given with its dashes, takes no value. */
bool run_option_is_switch(const char *name);
