/*
 * Builds the command that starts a temporary copy of a service beside the real one. The copy has
 * the service's image, user, devices, environment variables and mounts, but no name, port or label
 * by which a client or a proxy could find it. All results are allocated from the pool.
 */
#pragma once

#include "lib/launch.h"
#include "rules/container/binding.h"

/* Environment variables that make a reverse proxy route traffic to a container. */
#define PROXY_VARIABLES "VIRTUAL_HOST*,VIRTUAL_PORT,VIRTUAL_PATH,LETSENCRYPT_HOST"

/* The caller's description of the copy to start. */
struct copy_site {
	const struct binding *binding;
	const char *name;
	const json_t *ports; /* Container ports to publish. */
	int64_t free_port;   /* Port to listen on if the copy uses the host's network. */
	/* Directory for the files that a planned deployment has not installed. */
	const char *scratch;
	const json_t *networks; /* Names of the service's networks that already exist. */
	bool on_cpu;		/* True for the reference copy, which must run on the CPU. */
};

/* Returns the "docker run" or "podman run" command that starts the copy. */
struct launch launch_by_run(const struct copy_site *site);

/*
 * Returns the Docker Compose command that starts the copy. `project` is the output of "compose
 * config" for the service's project.
 */
struct launch launch_by_compose(const struct copy_site *site, const json_t *project);

/*
 * Return the command for a service without a container: under systemd-run, or as a child process.
 */
struct launch launch_by_systemd(const struct copy_site *site);
struct launch launch_as_child(const struct copy_site *site);

/*
 * Returns `s` with the runtime, cache and state directories of a planned service moved into the
 * scratch directory. Returns `s` unchanged for a container or an existing service.
 */
const char *copy_relocate(const struct copy_site *site, const char *s);

/* Returns a pooled array of the container ports on which the engine may listen, likeliest first. */
json_t *copy_expected_ports(const struct binding *binding);
