/*
 * The data directories, whose files add to the built-in tables and engine profiles. See
 * tts-preflight-data(5). Everything else gets the result from embedded_json().
 */
#pragma once

#include "lib/json.h"

#define TABLE_DIRECTORY "rules/data/"

/* Call it before any table or profile is used. A bad file is named on stderr, and skipped. */
void data_load(void);

/* A pooled array of the data directories, the highest first, whether they exist or not. */
json_t *data_directories(void);

/* An array of {file, problem}, or NULL if no file was skipped. A problem starts with its file. */
const json_t *data_skipped(void);

/* The name of the skipped file that would have defined an engine, or NULL. */
const char *data_skipped_engine(const char *name);

/* A pooled array of the names of the built-in tables, such as "frameworks". */
json_t *data_table_names(void);
