/* A validator for a subset of JSON Schema. */
#pragma once

#include "lib/json.h"

/*
 * Validates a value against a JSON Schema that uses only $ref (into $defs), type, const, enum,
 * pattern, the format "regex", minimum, maximum, minItems, items, required, properties,
 * propertyNames and additionalProperties.
 *
 * Returns NULL, or the first error in the form "backends[0].name: ...". An error for a "pattern"
 * describes the expected value with the "title" next to that pattern.
 *
 * The validator departs from the standard in two ways, both to agree with the getters of
 * lib/json.h: 1.0 is not an integer, and a required member that may be null may also be absent.
 */
const char *schema_check(const json_t *schema, const json_t *value);
