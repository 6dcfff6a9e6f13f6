/*
 * Loads the data directories, whose files extend the built-in tables and engine profiles. See
 * tts-preflight-data(5). Other modules get the merged result from embedded_json().
 */
#pragma once

#include "lib/json.h"

#define TABLE_DIRECTORY "rules/data/"

/*
 * Loads all data files. Must be called before any table or profile is used. An invalid file is
 * reported on stderr and skipped.
 */
void data_load(void);

/* Returns a pooled array of the data directories, highest priority first. They need not exist. */
json_t *data_directories(void);

/*
 * Returns an array of {file, problem} for the skipped files, or NULL if there are none. Each
 * "problem" message starts with the file's path.
 */
const json_t *data_skipped(void);

/* Returns the path of the skipped file that would have defined this engine, or NULL. */
const char *data_skipped_engine(const char *name);

/* Returns a pooled array of the names of the built-in tables, such as "frameworks". */
json_t *data_table_names(void);
