/* Anonymizes a census for "census --redact". */
#pragma once

#include "lib/json.h"

/*
 * Returns a copy of the census in which every UUID and the names of the host, accounts, processes,
 * units and containers are replaced by numbered aliases. Equal names get equal aliases, so the
 * rules give the same findings.
 */
json_t *census_redact(const json_t *census);
