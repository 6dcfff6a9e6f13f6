/* The six questions that every report answers about a service. Each rule belongs to one. */
#pragma once

#include "lib/json.h"

struct question {
	const char *key; /* Its name in reports and metrics. */
	const char *text;
};

extern const struct question question_starts, question_device, question_code, question_data,
	question_fits, question_speaks;

/* In the order of a report. The list ends with NULL. */
extern const struct question *const questions[];

#define FOREACH_QUESTION(q) \
	for (const struct question *const *q##_at = questions, *q; (q = *q##_at); q##_at++)

/* How an answer is known, from the weakest evidence to the strongest. */
enum basis {
	BASIS_NONE,
	BASIS_INFERRED,	 /* from this program's own tables and readers */
	BASIS_INSPECTED, /* from the real consumer, or from the files of the image or the model */
	BASIS_OBSERVED,	 /* from what the service did while it ran */
};

/* The word that reports use for a basis; NULL for BASIS_NONE. */
const char *basis_name(enum basis basis);
enum basis basis_named(const char *name);
