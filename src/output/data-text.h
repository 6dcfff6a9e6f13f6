/* What explain says about the tables, and about the files that their rows come from. */
#pragma once

#include "src/options.h"

/* A new {table, entries[]}. An entry is {member, value, file}; a built-in one has no file. */
json_t *table_describe(const char *name);
void table_print(FILE *f, const json_t *document, const struct request *request);

/* Adds "data" to the index: {directories[], tables[], files[], skipped[]}. */
void data_describe(json_t *index);
void data_print(FILE *f, const json_t *index);

/* Says, a line for each, which files an engine's profile comes from and what they set. */
void engine_print_origins(FILE *f, const char *name);
