/* Reads the systemd settings that Quadlets and systemd service files have in common. */
#pragma once

#include "lib/formats/unit.h"
#include "rules/container/container.h"

struct unit_reader {
	const json_t *unit, *account; /* The arguments for unit_expand(). */
	struct container *container;
};

struct origin unit_origin(const json_t *entry, const char *quoted);

/*
 * These build a setting from a value in a given entry, from one word of an entry, and from the last
 * value of a key.
 */
struct setting unit_setting(const struct unit_reader *r, const json_t *entry, const char *value);
struct setting *unit_word_setting(const struct unit_reader *r, const json_t *word);
struct setting unit_last_setting(const struct unit_reader *r, const char *section, const char *key);

/* Reads how the service is started: its gate, its dependencies and its restart policy. */
void unit_read_start(const struct unit_reader *r);
