/* The part of the status command that other commands reuse. */
#pragma once

#include "rules/plan/request.h"

/* Adds the host's services to a report. Returns the pooled census they were checked against. */
json_t *status_add_services(json_t *report, const struct request *request);
