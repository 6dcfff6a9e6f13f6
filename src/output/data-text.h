/*
 * Output of the explain command about data tables, and about the files that their rows come from.
 */
#pragma once

#include "src/options.h"

/*
 * Returns a new object {table, entries[]}. Each entry is {member, value, file}, where "file" is
 * null for a built-in value.
 */
json_t *table_describe(const char *name);
void table_print(FILE *f, const json_t *document, const struct request *request);

/* Adds "data": {directories[], tables[], files[], skipped[]} to the index that explain prints. */
void data_describe(json_t *index);
void data_print(FILE *f, const json_t *index);

/* Prints one line for each file that contributes to an engine's profile, with the keys it sets. */
void engine_print_origins(FILE *f, const char *name);
