/* Which Docker daemon an account's client talks to, and whether it can be asked harmlessly. */
#pragma once

#include "probes/runtime-client.h"

struct docker_endpoint {
	const char *program; /* NULL when there is none, or when it is Podman under that name. */
	const char *address; /* As DOCKER_HOST has it. */
	const char *pid_file;
	const char *config; /* The daemon.json. */
	bool rootless, snap;
	bool stopped, denied;
	const char *obstacle; /* Why it must not be asked, or NULL. */
};

/* `user` is NULL for root. This only reads files. */
struct docker_endpoint docker_endpoint_find(const char *user);

struct client docker_client(const struct docker_endpoint *endpoint);
