/* A host's census, combined with the account and the runtime that run the engine. */
#pragma once

#include "lib/census/census.h"
#include "rules/container/runtime.h"

struct host {
	json_t *census;
	const char *user; /* The service's account, or NULL for a rootful service. */
	/* The census's entry for that account, or NULL if the census is of another account. */
	const json_t *service;
	const struct runtime *runtime;
	bool starting; /* True in the ExecStartPre= check, where only the current start matters. */
};

/* Returns the host for the request's account and runtime. Takes no reference to the census. */
struct host host_for(const struct request *request, json_t *census);

/* Return the census's entry for the runtime, and the runtime's version. NULL if unknown. */
json_t *host_runtime_facts(const struct host *host);
const char *host_runtime_version(const struct host *host);

/*
 * Returns the groups that a unit of the service's account gets. These are the groups of the running
 * systemd user manager, if there is one, and may be out of date.
 */
json_t *host_service_groups(const struct host *host);

/*
 * True if the service's account is a member of the group, even if its running user manager does not
 * have the group yet.
 */
bool host_user_is_in(const struct host *host, int64_t gid);

/*
 * Returns the census's entry, which includes the cgroup, for the running container or unit with
 * this name. Returns NULL if there is none.
 */
const json_t *host_running(const struct host *host, const char *name);

/*
 * True if a generated unit runs under the account's systemd user manager. An engine without a
 * container gets a system unit with User= instead.
 */
bool host_has_user_manager(const struct host *host);
