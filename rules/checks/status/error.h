/* Functions shared by the rules that explain an error in a service's log. */
#pragma once

#include "rules/checks/status/shared.h"

/* Adds and returns a finding that states the formatted cause and quotes the error from the log. */
json_t *found_error(const struct service *service, struct findings *out, const char *format, ...)
	_printf_(3, 4);

/* Each function explains the errors of one "shape" (category) in rules/data/errors.json. */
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

/* Adds a fix that reinstalls a Python distribution, as described in probes/files/distribution.h. */
void fix_reinstall(json_t *finding, const struct service *service, const json_t *distribution);

/* Returns a Python distribution's name and version, such as "numpy 2.1.0". */
const char *distribution_label(const json_t *distribution);
