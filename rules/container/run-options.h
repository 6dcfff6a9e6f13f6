/* The options of "podman run" and "docker run", which every format comes down to. */
#pragma once

#include "rules/container/container.h"

/* Applies one option, by its long name. One that no rule asks about is passed over. */
void run_option_apply(struct container *container, const char *name, struct setting value);

/* A parsed option. `first` and `last` index its words, and a switch has the value "". */
struct run_word {
	const char *name, *value;
	size_t first, last;
};

struct run_words {
	LIST(struct run_word) list;
	size_t end; /* The index of the first word that is neither an option nor its value. */
};

/* Splits strings into options, by their long names, up to the first word that is none. */
struct run_words run_options_split(const json_t *words);
