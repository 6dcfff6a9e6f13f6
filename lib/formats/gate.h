/*
 * Builds and parses the gate: the "tts-preflight check --gate" command that a generated unit runs
 * in ExecStartPre=.
 */
#pragma once

#include "lib/json.h"

/* The gate's option values. Each is NULL if the option is not given. */
struct gate {
	const char *program;
	const char *engine, *backend, *device, *passes, *access, *need, *unit, *runtime, *user;
	bool rootful;
};

/* Returns a new array with the words of the gate's command line. */
json_t *gate_command(const struct gate *gate);

/* Parses a command line into a pooled gate. Returns NULL if the command is not a gate. */
struct gate *gate_parse(const json_t *command);

/*
 * Returns the gate of a parsed unit, or NULL. Stores the ExecStartPre= entry in `ret_entry`, if
 * that is not NULL.
 */
struct gate *gate_of_unit(const json_t *unit, const json_t **ret_entry);
