/* TOML 1.0, which is the syntax of containers.conf. */
#pragma once

#include "lib/json.h"

enum toml_fault {
	TOML_INVALID,
	TOML_LENIENT, /* Some parsers accept it, as when a table is extended where it may not be. */
	TOML_NEWER,   /* It is, or may be, the syntax of TOML 1.1. */
};

struct toml_error {
	enum toml_fault fault;
	const char *message;
	int64_t line;
};

/*
 * Returns a new object, or NULL with the first error. Floats, dates and times are checked, but
 * stored as null, since JSON cannot hold them all.
 */
json_t *toml_parse(const char *content, struct toml_error *ret_error);
