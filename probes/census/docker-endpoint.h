/* Finds the Docker daemon that an account's client uses, and whether it is safe to query. */
#pragma once

#include "probes/runtime-client.h"

struct docker_endpoint {
	/* Path of the client. NULL if Docker is not installed, or if "docker" is really Podman. */
	const char *program;
	const char *address; /* In the format of DOCKER_HOST. */
	const char *pid_file;
	const char *config; /* Path of daemon.json. */
	bool rootless, snap;
	bool stopped, denied;
	const char *obstacle; /* Why the daemon must not be queried, or NULL. */
};

/*
 * Finds the endpoint for `user` (NULL for root). Only reads files, and never contacts the daemon.
 */
struct docker_endpoint docker_endpoint_find(const char *user);

struct client docker_client(const struct docker_endpoint *endpoint);
