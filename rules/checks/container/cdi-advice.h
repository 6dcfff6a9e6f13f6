/* Fixes and findings about CDI specs that several rules share. */
#pragma once

#include "rules/finding.h"

/*
 * Adds the commands that generate a new CDI spec for NVIDIA GPUs where the runtime finds it, also
 * after a reboot. `old` is the spec to replace, or NULL. `feature` is an nvidia-ctk feature flag,
 * or NULL.
 */
void fix_generate_spec(json_t *way, const struct host *host, const json_t *old,
		       const char *feature);

/* Adds a failure and returns true if two CDI specs define the same device name. */
bool found_cdi_conflict(struct findings *out, const struct host *host, const char *name);
