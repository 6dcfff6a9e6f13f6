/* Who a container's process is on the host. */
#pragma once

#include "rules/container/container.h"
#include "rules/container/permission.h"
#include "rules/host.h"

/* What the engine's process keeps of the service's account. */
struct identity {
	bool user, group;
	bool groups;	  /* Its supplementary groups. */
	bool uncertain;	  /* Id maps or a pod decide, and neither is followed. */
	bool remapped;	  /* A daemon of root's moves its ids into a subordinate range. */
	int64_t gid, uid; /* Those of a rootful container on the host; else UNKNOWN. */
};

/* `profile` may be NULL. It tells whether the image has an ordinary user of its own. */
struct identity identity_of(const struct container *container, const json_t *profile,
			    const struct host *host);

/* The process's credentials, if the account had these supplementary groups. */
struct credentials identity_credentials(const struct identity *identity, const struct host *host,
					const json_t *groups);
