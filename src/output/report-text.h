/* Prints a report as human-readable text that fits on one screen. */
#pragma once

#include "rules/plan/request.h"

void report_print(FILE *f, const json_t *report, const struct request *request);

struct finding_style {
	const char *status;
	const char *label;	 /* Shown in a list of findings. */
	const char *short_label; /* Shown among the six answers of a service. */
	const char *colour;
	const char *counted; /* Word used to count this status in the verdict line, or NULL. */
	bool verbose_only;
};

const struct finding_style *finding_style(const json_t *finding);

/* Returns "FILE:LINE: ", "FILE: " or "", depending on what is known of a finding's location. */
const char *finding_location(const json_t *finding);

/* Prints a finding and its fixes. If `request` is NULL, no colour is used. */
void finding_print(FILE *f, const json_t *finding, const struct request *request);
bool finding_is_shown(const json_t *finding, const struct request *request);

/* Prints the "Not checked:" line at the end of a report. */
void unchecked_print(FILE *f, const json_t *report);
