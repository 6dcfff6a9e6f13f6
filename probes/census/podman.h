#pragma once

#include "probes/files/containers-conf.h"

/* Sets the members of the census's "podman" that depend on its configuration. */
void podman_describe(json_t *podman, const struct podman_call *call);

/* A new array of the CDI specs that an account's Podman finds, for the census's "cdi". */
json_t *cdi_read_specs(const json_t *podman, const char *user);
