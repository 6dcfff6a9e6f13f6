/* The "services" array of a report: one row per service, with its six answers and its findings. */
#pragma once

#include "rules/question.h"
#include "rules/service/service.h"
#include "src/services/find.h"

/* Returns true to list a finding in the report. Unlisted findings still affect the answers. */
typedef bool finding_filter(const json_t *finding, const struct request *request);

/*
 * Adds a row for a service, and returns the row. The findings that `is_listed` accepts, or all of
 * them if it is NULL, are appended to the report's findings.
 */
json_t *report_add_service(json_t *report, const struct service *service, const json_t *findings,
			   finding_filter *is_listed, const struct request *request);

/* Merges identical findings of several services, which may come from a shared YAML anchor. */
void report_merge_findings(json_t *report);

/* Returns a pooled array of the report's findings that belong to a service's row. */
json_t *row_findings(const json_t *report, const json_t *row);

/* Returns a service's answer to one question, in the form described in rules/answer.h. */
json_t *row_answer(const json_t *row, const struct question *question);

/*
 * True if the report has at least one service, and all answers are yes. The question whether a
 * service speaks is not considered.
 */
bool report_has_earned_ready(const json_t *report);

/*
 * Adds to "word_checks" the command that checks each running speech engine's words through the
 * speech-to-text server at the URL `transcriber`. Does nothing if that is NULL.
 */
void report_add_word_checks(json_t *report, const struct services *services,
			    const char *transcriber);
