/* The members of a census that an update can change. Usage, load and time are not among them. */
#pragma once

#include "lib/json.h"

struct effect {
	const char *action; /* "none", "check", "verify" or "regenerate" */
	const char *meaning;
};

struct diff_field {
	const char *what; /* NULL ends a table */
	const char *path;
	/* If this probe ran, a missing value does not exist. Otherwise it is unknown. */
	const char *probe;
	struct effect effect;
	/* formats a value that is not a scalar or a size */
	const char *(*show)(const json_t *value);
};

extern const struct diff_field host_fields[], service_fields[], device_fields[], node_fields[];

/* These depend on a device's driver, so they are not compared when the driver has changed. */
extern const struct diff_field driver_fields[];

/* The members of "measured", which never come out quite the same twice. */
extern const struct diff_field speed_fields[];
