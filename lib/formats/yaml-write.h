/* Writing YAML for Compose. */
#pragma once

#include "lib/json.h"

/*
 * A new JSON value for a node of lib/formats/yaml.h. Its strings are as they were written, before
 * any variable was filled in.
 */
json_t *yaml_as_written(const json_t *node);

/* A JSON object in block style. A $ stays as it is, so Compose will fill in variables. */
void yaml_print(FILE *f, const json_t *object);

/* Whether every YAML reader takes a scalar without quotes for a string, and not for a number, say.
 */
bool yaml_reads_as_string(const char *plain);
