/* The edits of a repair, for patch(1) or for a person. */
#pragma once

#include "rules/plan/request.h"

/* A unified diff of all edited files, or "". It quotes no secret. */
const char *repair_diff(const struct request *request);
