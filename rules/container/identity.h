/* Determines the user and groups that a container's process has on the host. */
#pragma once

#include "rules/container/container.h"
#include "rules/container/permission.h"
#include "rules/host.h"

/* Which IDs of the service's account the engine's process keeps. */
struct identity {
	bool user, group;
	bool groups;	/* True if the process keeps the account's supplementary groups. */
	bool uncertain; /* True if ID maps or a pod determine the IDs; neither is evaluated. */
	/* True if a rootful daemon maps the IDs into a subordinate range (userns-remap). */
	bool remapped;
	int64_t gid, uid; /* Host IDs of a rootful container's process; otherwise UNKNOWN. */
};

/*
 * Returns the identity of a container's process. `profile`, which may be NULL, says whether the
 * image runs as a non-root user.
 */
struct identity identity_of(const struct container *container, const json_t *profile,
			    const struct host *host);

/* Returns the process's credentials, given that the account has the supplementary `groups`. */
struct credentials identity_credentials(const struct identity *identity, const struct host *host,
					const json_t *groups);
