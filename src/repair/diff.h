/* Formats the edits of a repair as a diff, for patch(1) or for reading. */
#pragma once

#include "rules/plan/request.h"

/* Returns a unified diff of all edited files, or "". Secrets are hidden. */
const char *repair_diff(const struct request *request);
