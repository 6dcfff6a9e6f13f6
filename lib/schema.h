#pragma once

#include "lib/json.h"

/*
 * Holds a value against a JSON Schema that keeps to $ref (into $defs), type, enum, pattern,
 * minimum, maximum, minItems, items, required, properties, propertyNames and additionalProperties.
 * Returns NULL, or the first fault, as "backends[0].name: ...". A pattern is explained by its
 * "title".
 */
const char *schema_check(const json_t *schema, const json_t *value);
