/* Parser for TOML 1.0, the syntax of containers.conf. */
#pragma once

#include "lib/json.h"

enum toml_fault {
	TOML_INVALID,
	/* Invalid, but some parsers accept it, such as extending a table that is already closed. */
	TOML_LENIENT,
	TOML_NEWER, /* Not TOML 1.0, but possibly valid in TOML 1.1. */
};

struct toml_error {
	enum toml_fault fault;
	const char *message;
	int64_t line;
};

/*
 * Returns a new object, or NULL with the first error in `ret_error`. Floats, dates and times are
 * validated but stored as null, since JSON cannot represent all of them.
 */
json_t *toml_parse(const char *content, struct toml_error *ret_error);
