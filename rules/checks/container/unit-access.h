/* Does a unit, as it is written, open its devices? The access and NVIDIA rules answer. */
#pragma once

#include "rules/container/unit-intent.h"
#include "rules/finding.h"

/* Adds their findings for each target of the plan's view, at the line that passes it. */
void judge_unit_access(const struct plan *plan, struct findings out);

/* The line that keeps the account's groups, for this host's Podman. */
const char *keep_groups_line(const struct plan *plan);
