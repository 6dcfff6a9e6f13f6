#pragma once

#include "probes/files/containers-conf.h"

/* Sets the members of the census's "podman" that depend on its configuration. */
void podman_describe(json_t *podman, const struct podman_call *call);

/* A new array of the CDI specs that a runtime, as the census has it, finds for an account. */
json_t *cdi_read_specs(const json_t *runtime, const char *user);

/* Podman runs as the service's account, which has its own images and its own device access. */
struct podman_caller {
	const json_t *account;	     /* The one to switch to; NULL to stay as this one. */
	const char *cause, *problem; /* A word and a sentence, where it cannot be run. */
};

/* `account` is NULL for root. The variables that Podman needs are added to `env`. */
struct podman_caller podman_caller_for(const json_t *account, json_t *env);
