/* A host, as seen by the account whose service runs the engine. */
#pragma once

#include "lib/census/census.h"
#include "rules/container/runtime.h"

struct host {
	json_t *census;
	const char *user;      /* NULL for a rootful service. */
	const json_t *service; /* The census's entry for that account; NULL if it has another's. */
	const struct runtime *runtime;
	bool starting; /* The gate asks, so only the start that is under way counts. */
};

/* The census is borrowed. */
struct host host_for(const struct request *request, json_t *census);

/* What the census knows of the runtime, and its version; each is NULL when it knows nothing. */
json_t *host_runtime_facts(const struct host *host);
const char *host_runtime_version(const struct host *host);

/* The groups that a unit of the account gets: its running manager's, which may be out of date. */
json_t *host_service_groups(const struct host *host);

/* Whether the account is listed as a member, whatever its manager has. */
bool host_user_is_in(const struct host *host, int64_t gid);

/* The census's entry for the running engine of that name, which has its cgroup; or NULL. */
const json_t *host_running(const struct host *host, const char *name);

/* Whether a generated unit is the account's own. A bare engine's is the system's, with User=. */
bool host_has_user_manager(const struct host *host);
