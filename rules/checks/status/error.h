/* What the rules that explain the error in a log share. */
#pragma once

#include "rules/checks/status/shared.h"

/* Adds a finding that gives a cause, and quotes the service's error. */
json_t *found_error(const struct service *service, struct findings *out, const char *format, ...)
	_printf_(3, 4);

/* Each of these explains the errors of the shape that it is named after. */
void explain_library(const struct service *service, struct findings *out);
void explain_library_version(const struct service *service, struct findings *out);
void explain_damaged_library(const struct service *service, struct findings *out);
void explain_symbol(const struct service *service, struct findings *out);
void explain_module(const struct service *service, struct findings *out);
void explain_name(const struct service *service, struct findings *out);
void explain_numpy(const struct service *service, struct findings *out);
void explain_full(const struct service *service, struct findings *out);
void explain_read_only(const struct service *service, struct findings *out);
void explain_temporary(const struct service *service, struct findings *out);
void explain_denied(const struct service *service, struct findings *out);
void explain_directory(const struct service *service, struct findings *out);
void explain_missing(const struct service *service, struct findings *out);

/* Adds the fix that installs a distribution again, as in probes/files/distribution.h. */
void fix_reinstall(json_t *finding, const struct service *service, const json_t *distribution);

/* Such as "numpy 2.1.0". */
const char *distribution_label(const json_t *distribution);
