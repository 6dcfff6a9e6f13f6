/* Names of the Container Device Interface, such as nvidia.com/gpu=0, as Podman resolves them. */
#pragma once

#include "lib/census/census.h"

#define CDI_NVIDIA "nvidia.com/gpu"
#define CDI_NVIDIA_SPEC "/etc/cdi/nvidia.yaml" /* Where a new spec goes. */

/* The last spec of a kind, which is the one that wins; NULL when there is none. */
const json_t *cdi_spec(const json_t *census, const char *kind);

/* The spec that has a name, and its entry there; NULL when Podman would not resolve it. */
const json_t *cdi_spec_of(const json_t *census, const char *name);
const json_t *cdi_entry(const json_t *census, const char *name);

/* The name by which to pass just this NVIDIA GPU: by UUID where that works. NULL when none does. */
const char *cdi_name(const json_t *census, const json_t *device);

/* The one device that a node, a link or a CDI name leads to; else NULL. */
const json_t *device_passed_as(const json_t *census, const char *passed);
