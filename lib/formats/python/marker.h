/* The environment markers of Python requirements (PEP 508), as they apply to CPython on Linux. */
#pragma once

#include "lib/json.h"
#include "lib/truth.h"

struct marker_environment {
	const char *machine;  /* As uname -m prints it. */
	const char *python;   /* Such as "3.12". NULL stands for any from 3.10 to 3.13. */
	const json_t *extras; /* The names of the extras that were asked for, or NULL. */
};

/* A NULL marker always holds. One that is malformed or depends on other facts may hold. */
enum truth marker_holds(const char *marker, struct marker_environment environment);
