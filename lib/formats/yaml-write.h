/* Writes YAML for Compose files. */
#pragma once

#include "lib/json.h"

/*
 * Converts a node of lib/formats/yaml.h to a new plain JSON value. Strings are as written in the
 * file, with variables not expanded.
 */
json_t *yaml_as_written(const json_t *node);

/*
 * Prints a JSON object as block-style YAML. "$" is not escaped, so Compose will expand variables.
 */
void yaml_print(FILE *f, const json_t *object);

/*
 * True if every YAML parser reads the unquoted text as a string, rather than a number or boolean.
 */
bool yaml_reads_as_string(const char *plain);
