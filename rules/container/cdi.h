/* Resolves Container Device Interface (CDI) names such as nvidia.com/gpu=0, as a runtime does. */
#pragma once

#include "rules/host.h"

#define CDI_NVIDIA "nvidia.com/gpu"

bool is_cdi_name(const char *s);

/* Returns the CDI specs that the runtime finds, or NULL if they were not probed. */
const json_t *cdi_specs(const struct host *host);

/*
 * These return the directories in which the runtime looks for CDI specs: as an array, in which a
 * later directory takes precedence, and as text for a message.
 */
const json_t *cdi_directories(const struct host *host);
const char *cdi_directories_text(const struct host *host);

bool cdi_spec_is_too_new(const struct host *host, const json_t *spec);

/*
 * Returns the spec that the runtime uses for a kind such as "nvidia.com/gpu". A spec that is too
 * new for the runtime is returned only if there is no other.
 */
const json_t *cdi_spec(const struct host *host, const char *kind);

/*
 * These return the spec that the runtime uses for a CDI device name, and the name's entry in that
 * spec. Both return NULL if no spec defines the name.
 */
const json_t *cdi_spec_of(const struct host *host, const char *name);
const json_t *cdi_entry(const struct host *host, const char *name);

/*
 * Two spec files in one directory that define the same CDI name. The runtime then drops the name,
 * even if another directory defines it too.
 */
struct cdi_conflict {
	const char *first, *second; /* Paths of the two files; NULL if there is no conflict. */
};
struct cdi_conflict cdi_conflict(const struct host *host, const char *name);

/*
 * Returns a CDI name that passes only this NVIDIA GPU, by UUID if possible; NULL if there is none.
 */
const char *cdi_name(const struct host *host, const json_t *device);

/* Returns the device that a device node, symlink or CDI name refers to; NULL unless exactly one. */
const json_t *device_passed_as(const struct host *host, const char *passed);
