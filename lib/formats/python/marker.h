/* Evaluates the environment markers of Python requirements (PEP 508) for CPython on Linux. */
#pragma once

#include "lib/json.h"
#include "lib/truth.h"

struct marker_environment {
	const char *machine;  /* architecture, as printed by uname -m */
	const char *python;   /* version such as "3.12", or NULL for any from 3.10 to 3.13 */
	const json_t *extras; /* names of the requested extras, or NULL */
};

/*
 * Evaluates a marker. Returns TRUTH_YES for a NULL marker, and TRUTH_MAYBE if the marker is
 * malformed or depends on unknown values.
 */
enum truth marker_holds(const char *marker, struct marker_environment environment);
