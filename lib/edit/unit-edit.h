/* Edits the entries of a systemd unit or Quadlet that was parsed by lib/formats/unit.h. */
#pragma once

#include "lib/edit/words.h"

/* Returns the range of the value in the entry that contains `line`, without surrounding blanks. */
struct range unit_value_range(struct patch *patch, const char *file, int64_t line);

/* Replaces the entry that contains `line` with `lines`, or removes the entry if `lines` is NULL. */
void unit_replace_entry(struct patch *patch, const char *file, int64_t line, const char *lines);

/*
 * Adds a KEY=VALUE line where it takes effect: below the last entry with that key, or else at the
 * end of the section. The section is created if necessary.
 */
void unit_add_entry(struct patch *patch, const json_t *unit, const char *section, const char *line);

/* True if `file` is the unit file or one of its own drop-ins, rather than a shared drop-in. */
bool unit_owns_file(const json_t *unit, const char *file);
