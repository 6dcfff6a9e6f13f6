#pragma once

#include "rules/plan/request.h"

/* Adds the host's services to a report, and returns the pooled census that they were judged by. */
json_t *status_add_services(json_t *report, const struct request *request);
