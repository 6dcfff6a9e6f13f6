/* What an installed unit tells verify, in place of options. */
#pragma once

#include "rules/plan/request.h"

/*
 * Sets "service" in the request, and the engine, backend and device that a generated unit names,
 * where the request has none. Returns a new view of the Quadlet unit, or NULL when there is none of
 * that name.
 */
json_t *unit_adopt(struct request *request, const char **ret_service);

/* The id of the one accelerator that a unit passes; else NULL. */
const char *unit_device(const json_t *view, const json_t *census);

/*
 * The URL of the one port that a unit publishes, or of several the one that has `port`;
 * else NULL.
 */
const char *unit_url(const json_t *view, int64_t port);
