/* What an installed unit tells verify, in place of options. */
#pragma once

#include "rules/container/container.h"
#include "rules/plan/request.h"

/* The Quadlet unit that --unit names; NULL when there is none, as for a plain service. */
const struct container *unit_find(const struct request *request);

/* The --device that the census should look at, before the unit can be bound to it; or NULL. */
const char *unit_selector(const struct request *request, const struct container *unit);

/*
 * Fills in the engine, device and backend that the request leaves out. `unit` may be NULL. Returns
 * it as this host's systemd would expand it.
 */
const struct container *unit_adopt(struct request *request, const struct container *unit,
				   json_t *census);

/* The URL of the one port that a unit serves, or of several the one that has `port`; else NULL. */
const char *unit_url(const struct container *unit, int64_t port);
