/* The "services" of a report: a row for each, with its six answers and its findings. */
#pragma once

#include "rules/question.h"
#include "rules/service/service.h"

/* Whether a finding goes into the report. All findings count for the answers. */
typedef bool finding_filter(const json_t *finding, const struct request *request);

/*
 * Adds a row, and returns it. The findings that `is_listed` takes, or all if that is NULL, are
 * added to the report's.
 */
json_t *report_add_service(json_t *report, const struct service *service, const json_t *findings,
			   finding_filter *is_listed, const struct request *request);

/* Lists a fault once if several services have it, as from a YAML anchor that they share. */
void report_merge_findings(json_t *report);

/* A pooled array of the report's findings that belong to a row. */
json_t *row_findings(const json_t *report, const json_t *row);

/* The answer of a row to one question, as in rules/answer.h. */
json_t *row_answer(const json_t *row, const struct question *question);

/* Whether the report has services, and each has a yes to every question but whether it speaks. */
bool report_has_earned_ready(const json_t *report);
