/* Implements "audit --fix" and "audit --diff". */
#pragma once

#include "src/services/find.h"

/* The result of one audit. Everything in it is pooled. */
struct audit_result {
	json_t *report;
	struct services services;
};

typedef struct audit_result audit_function(const struct request *request,
					   struct probe_options options);

/*
 * Applies the automatic fixes to the files' contents in memory, and audits again until nothing
 * changes. Then writes the files or prints their diff, and returns the exit status.
 */
int repair_run(const struct request *request, struct probe_options options, audit_function *audit);
