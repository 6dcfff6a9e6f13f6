/* The part of the status command that other commands reuse. */
#pragma once

#include "rules/plan/request.h"

/*
 * Adds the host's services to a report, and returns the pooled census that they were checked
 * against. `while_waiting` is as in struct probe_options.
 */
json_t *status_add_services(json_t *report, const struct request *request,
			    void (*while_waiting)(void));
