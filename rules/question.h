/* The six questions that every report answers about a service. Each rule belongs to one. */
#pragma once

#include "lib/json.h"

struct question {
	const char *key; /* Name of the question in reports and metrics. */
	const char *text;
};

extern const struct question question_starts, question_device, question_code, question_data,
	question_fits, question_speaks;

/* All questions in report order, NULL-terminated. */
extern const struct question *const questions[];

#define FOREACH_QUESTION(q) \
	for (const struct question *const *q##_at = questions, *q; (q = *q##_at); q##_at++)

/* How an answer is known, from the weakest evidence to the strongest. */
enum basis {
	BASIS_NONE,
	BASIS_INFERRED,	 /* Inferred from this program's own tables and parsers. */
	BASIS_INSPECTED, /* From asking the runtime, or reading the files of the image or model. */
	BASIS_OBSERVED,	 /* Observed while the service ran. */
};

/* Returns the name of a basis as used in reports, or NULL for BASIS_NONE. */
const char *basis_name(enum basis basis);
enum basis basis_named(const char *name);
