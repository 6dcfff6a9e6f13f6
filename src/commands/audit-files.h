/* What an audit is about, from its command line. See probes/files/audited.h. */
#pragma once

#include "probes/probe.h"
#include "rules/plan/request.h"

/* A new object. Exits on an operand that cannot be used. */
json_t *audit_find_files(const struct request *request, const struct probe_options *options);

/* Whether any of them may be run by Docker. */
bool audit_needs_docker(const struct request *request, const json_t *files);

/* Adds Docker's running containers to an audit that named nothing. */
void audit_add_running(json_t *files, const struct request *request,
		       const struct probe_options *options, const json_t *census);
