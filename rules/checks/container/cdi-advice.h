#pragma once

#include "rules/finding.h"

/*
 * Adds the commands after which the runtime finds a fresh spec for NVIDIA's GPUs, now and after a
 * boot. `old` is the spec to replace, or NULL. `feature` is a feature flag of nvidia-ctk, or NULL.
 */
void fix_generate_spec(json_t *way, const struct host *host, const json_t *old,
		       const char *feature);

/* Adds a failure if two files define a name, and returns whether they do. */
bool found_cdi_conflict(struct findings *out, const struct host *host, const char *name);
