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
	const char *probe; /* if this one looked and found no value, there is none; else unknown */
	struct effect effect;
	const char *(*show)(const json_t *value); /* for what is no plain scalar or size */
};

extern const struct diff_field host_fields[], service_fields[], device_fields[], node_fields[];

/* These follow from a device's driver, so they say nothing new once that has changed. */
extern const struct diff_field driver_fields[];
