/* Edits the entries of a unit of lib/formats/unit.h. */
#pragma once

#include "lib/edit/words.h"

/* The value of the entry that a line belongs to, without the blanks around it. */
struct range unit_value_range(struct patch *patch, const char *file, int64_t line);

/* Replaces the entry that a line belongs to by other lines, or removes it for NULL. */
void unit_replace_entry(struct patch *patch, const char *file, int64_t line, const char *lines);

/*
 * Adds a KEY=VALUE line where it takes effect: below the last entry of that key, or else at the end
 * of its section, which is made if need be.
 */
void unit_add_entry(struct patch *patch, const json_t *unit, const char *section, const char *line);

/* Whether a file is the unit or a drop-in for it alone, and not one that other units share. */
bool unit_owns_file(const json_t *unit, const char *file);
