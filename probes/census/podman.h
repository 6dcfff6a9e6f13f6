/* Reads Podman's configuration and the CDI specs, and decides which account runs Podman. */
#pragma once

#include "probes/files/containers-conf.h"

/* Sets the members of the census's "podman" object that depend on containers.conf. */
void podman_describe(json_t *podman, const struct podman_call *call);

/*
 * Returns a new array of the CDI specs that a runtime finds for an account. `runtime` is the
 * census's "podman" or "docker" object.
 */
json_t *cdi_read_specs(const json_t *runtime, const char *user);

/* How to run Podman as the service's account, which has its own images and device access. */
struct podman_caller {
	const json_t *account; /* Account to switch to, or NULL to stay the current user. */
	/* If Podman cannot be run: the reason as a keyword, and as a message. */
	const char *cause, *problem;
};

/*
 * Decides how to run Podman as `account` (NULL for root), and adds the environment variables that
 * Podman then needs to `env`.
 */
struct podman_caller podman_caller_for(const json_t *account, json_t *env);
