/*
 * Expands templates. Each value is escaped by the filter that the template names, so it cannot
 * inject syntax. A value that cannot be escaped safely is a fatal error.
 *
 *   {{name}}        the value, which must be one plain token
 *   {{name|filter}} the value, escaped; see filters[] in template.c
 *   {{?name}}       no text; keeps the line only if the value is neither null nor false
 *   {{!name}}       no text; keeps the line only if the value is null or false
 *   {{*name}}       repeats the line for each item of an array; must be first in the line
 *   {{>file}}       includes another template; only {{?name}} may precede it in the line
 *
 * A null value drops its line. Outside {{*name}}, an array expands to its items separated by
 * spaces. The value {"reference": "TEXT${NAME}"} is written with ${NAME} unescaped, so that systemd
 * or Compose expands that environment variable.
 */
#pragma once

#include "lib/json.h"

const char *template_file(const char *name, const json_t *values);
