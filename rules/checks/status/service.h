/* What the rules about a running service share. */
#pragma once

#include "rules/finding.h"
#include "rules/service/service.h"

/* Add the commands that restart it so that its files count, and that show its log. */
void fix_restart(json_t *fix, const struct service *service);
void fix_show_log(json_t *fix, const struct service *service);

/* Whether its log has a line that is known to be a fault. */
bool log_has_fault(const struct service *service);
