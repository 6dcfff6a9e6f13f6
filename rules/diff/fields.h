/*
 * The census members that diff compares: those that a system upgrade can change. Usage, load and
 * time are not compared.
 */
#pragma once

#include "lib/json.h"

struct effect {
	const char *action; /* "none", "check", "verify" or "regenerate" */
	const char *meaning;
};

struct diff_field {
	const char *what; /* Name of the field in the output. NULL ends a table. */
	const char *path;
	/*
	 * If this probe ran completely, a missing value is absent. Otherwise the value is unknown.
	 */
	const char *probe;
	struct effect effect;
	/* Formats a value that is not a scalar or a size. */
	const char *(*show)(const json_t *value);
};

extern const struct diff_field host_fields[], service_fields[], device_fields[], node_fields[];

/* Fields that depend on a device's driver, and are not compared if the driver has changed. */
extern const struct diff_field driver_fields[];

/* Fields of "measured". They vary between runs, so they are compared with a tolerance. */
extern const struct diff_field speed_fields[];
