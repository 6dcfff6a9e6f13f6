/* Merges the settings that a migration has kept into a generated file. */
#pragma once

#include "lib/json.h"

/* `kept` is as in rules/migration/kept.h, and may be NULL. Both exit on a damaged setting. */
const char *kept_merge_unit(const char *generated, const json_t *kept);
const char *kept_merge_compose(const char *generated, const json_t *kept);
