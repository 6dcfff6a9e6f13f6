/* Functions shared by the rules that check a running service. */
#pragma once

#include "rules/finding.h"
#include "rules/service/service.h"

/* Adds to `fix` the commands that restart the service and apply any changes to its files. */
void fix_restart(json_t *fix, const struct service *service);
/* Adds to `fix` the command that shows the service's log. */
void fix_show_log(json_t *fix, const struct service *service);

/*
 * Returns why the service exited, as text that starts with ": ", or "" if there is no known reason.
 */
const char *service_exit_reason(const struct service *service);

/*
 * True if a row of log-lines.json finds a fault in the log line at `line`, or in any line if `line`
 * is NULL. Also true if the log shows that the ExecStartPre= check blocked the start.
 */
bool log_has_fault(const struct service *service, const char *line);

/* Sets the file and line of the next findings to position `at` in the log. Returns `out`. */
struct findings *at_log_line(struct findings *out, const struct log *log, const char *at);
