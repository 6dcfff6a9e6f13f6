#pragma once

#include "probes/files/containers-conf.h"

/* Sets the members of the census's "podman" that depend on its configuration. */
void podman_describe(json_t *podman, const struct podman_call *call);

/* A new array of the CDI specs that a runtime, as the census has it, finds for an account. */
json_t *cdi_read_specs(const json_t *runtime, const char *user);
