/* The gate: the "tts-preflight check --gate" that a generated unit runs before each start. */
#pragma once

#include "lib/json.h"

/* The values of its options, each NULL when it is not given. */
struct gate {
	const char *program;
	const char *engine, *backend, *device, *passes, *access, *need, *unit, *runtime, *user;
	bool rootful;
};

/* A new array of the words of its command line. */
json_t *gate_command(const struct gate *gate);

/* A pooled gate, or NULL when the words are of some other command. */
struct gate *gate_parse(const json_t *command);

/* The gate of a parsed unit, or NULL. Its ExecStartPre= entry goes to `ret_entry`, if given. */
struct gate *gate_of_unit(const json_t *unit, const json_t **ret_entry);
