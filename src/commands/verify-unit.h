/* What an installed unit tells verify, in place of options. */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

/*
 * What --container names, or the Quadlet, service or Compose project behind --unit; NULL when no
 * file tells. The request becomes rootful if that is a service of the system's.
 */
const struct container *unit_find(struct request *request, double timeout);

/* Whether its engine is outside the cgroup of its service, if it has one. `unit` may be NULL. */
bool unit_runs_apart(const struct container *unit);

/*
 * Adds the pid of such an engine, if it runs or comes to within `patience` seconds. Returns NULL,
 * or why that cannot be seen.
 */
const char *unit_find_process(const struct container *unit, const struct host *host, double timeout,
			      double patience, json_t *pids);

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

/* The key that a unit tells its engine to demand, or NULL. `unit` may be NULL. */
const char *unit_api_key(const struct container *unit);
