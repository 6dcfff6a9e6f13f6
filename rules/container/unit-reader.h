/* What every systemd unit says in the same way, be it a Quadlet or a plain service. */
#pragma once

#include "lib/formats/unit.h"
#include "rules/container/container.h"

struct unit_reader {
	const json_t *unit, *account; /* As for unit_expand(). */
	struct container *container;
};

struct origin unit_origin(const json_t *entry, const char *quoted);

/* A value that stands at an entry, the value of a word, and the last value of a key. */
struct setting unit_setting(const struct unit_reader *r, const json_t *entry, const char *value);
struct setting *unit_word_setting(const struct unit_reader *r, const json_t *word);
struct setting unit_last_setting(const struct unit_reader *r, const char *section, const char *key);

/* Reads how the service is started: its gate, what it waits for, and whether it is retried. */
void unit_read_start(const struct unit_reader *r);
