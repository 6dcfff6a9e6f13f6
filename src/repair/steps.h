/* Lists what the user has to do after a repair, since the repair itself runs no commands. */
#pragma once

#include "src/repair/repair.h"

/*
 * Returns a pooled array of {summary, commands[]}: first the fixes that were not applied, and then
 * the steps that put the changed files into effect. `applied` lists the fixes that were applied.
 */
json_t *steps_left(const struct audit_result *result, const json_t *applied);

/* True if a file that defines the service has been edited. */
bool definition_is_edited(const struct service *service);
