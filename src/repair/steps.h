/* What the user has to do after a repair, which itself runs no command. */
#pragma once

#include "src/repair/repair.h"

/*
 * A pooled array of {summary, commands[]}: first the fixes that were not applied, and then what
 * puts the changed files into effect. `applied` has the fixes that were.
 */
json_t *steps_left(const struct audit_result *result, const json_t *applied);

/* Whether a file that defines a service has been edited. */
bool definition_is_edited(const struct service *service);
