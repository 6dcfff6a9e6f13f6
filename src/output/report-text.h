#pragma once

#include "rules/plan/request.h"

void report_print(FILE *f, const json_t *report, const struct request *request);

struct finding_style {
	const char *status;
	const char *label,
		*short_label; /* In a list of findings, and among the six lines of a service. */
	const char *colour;
	const char *counted; /* The word for it in the verdict, or NULL. */
	bool verbose_only;
};

const struct finding_style *finding_style(const json_t *finding);

/* "FILE:LINE: ", "FILE: " or nothing. */
const char *finding_location(const json_t *finding);

/* With NULL for `request`, never in colour. */
void finding_print(FILE *f, const json_t *finding, const struct request *request);
bool finding_is_shown(const json_t *finding, const struct request *request);

/* A report's last line. */
void unchecked_print(FILE *f, const json_t *report);
