/* Names of the Container Device Interface, such as nvidia.com/gpu=0, as Podman resolves them. */
#pragma once

#include "lib/census/census.h"

#define CDI_NVIDIA "nvidia.com/gpu"
#define CDI_GIDS_PODMAN_VERSION "5.1" /* The first that reads CDI 0.7 and additionalGids. */

/* Where Podman looks for specs: as a list, in which the later one wins, and for a message. */
const json_t *cdi_directories(const json_t *census);
const char *cdi_directories_text(const json_t *census);

bool cdi_spec_is_too_new(const json_t *census, const json_t *spec);

/* The spec of a kind that wins. It is one that is too new only when there is no other. */
const json_t *cdi_spec(const json_t *census, const char *kind);

/* The same among the specs that have a name, and the name's entry there; NULL when none has it. */
const json_t *cdi_spec_of(const json_t *census, const char *name);
const json_t *cdi_entry(const json_t *census, const char *name);

/* Podman drops a name that two files of one directory define, whatever other directories hold. */
struct cdi_conflict {
	const char *first, *second; /* Both are NULL when there is none. */
};
struct cdi_conflict cdi_conflict(const json_t *census, const char *name);

/* The name by which to pass just this NVIDIA GPU: by UUID where that works. NULL when none does. */
const char *cdi_name(const json_t *census, const json_t *device);

/* The one device that a node, a link or a CDI name leads to; else NULL. */
const json_t *device_passed_as(const json_t *census, const char *passed);
