/* What the rules about a running service share. */
#pragma once

#include "rules/finding.h"
#include "rules/service/service.h"

/* Add the commands that restart it so that its files count, and that show its log. */
void fix_restart(json_t *fix, const struct service *service);
void fix_show_log(json_t *fix, const struct service *service);

/* How a service that does not run has ended, in words that start with a colon; or "". */
const char *service_ending(const struct service *service);

/* Whether a row of log-lines.json finds a fault in the line at `line`, or with NULL anywhere. */
bool log_has_fault(const struct service *service, const char *line);

/* Moves the findings that follow to a place in a log. */
struct findings *at_log_line(struct findings *out, const struct log *log, const char *at);
