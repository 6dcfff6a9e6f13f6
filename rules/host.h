/* A host, as seen by the account whose service runs the engine. */
#pragma once

#include "lib/census/census.h"
#include "rules/plan/request.h"

struct host {
	json_t *census;
	const char *user;      /* NULL for a rootful service. */
	const json_t *service; /* The census's entry for that account; NULL if it has another's. */
};

/* The census is borrowed. */
struct host host_for(const struct request *request, json_t *census);
