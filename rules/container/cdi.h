/* Names of the Container Device Interface, such as nvidia.com/gpu=0, as a runtime resolves them. */
#pragma once

#include "rules/host.h"

#define CDI_NVIDIA "nvidia.com/gpu"

bool is_cdi_name(const char *s);

/* The specs that the runtime finds; NULL when they were not looked at. */
const json_t *cdi_specs(const struct host *host);

/* Where it looks for specs: as a list, in which the later one wins, and for a message. */
const json_t *cdi_directories(const struct host *host);
const char *cdi_directories_text(const struct host *host);

bool cdi_spec_is_too_new(const struct host *host, const json_t *spec);

/* The spec of a kind that wins. It is one that is too new only when there is no other. */
const json_t *cdi_spec(const struct host *host, const char *kind);

/* The same among the specs that have a name, and the name's entry there; NULL when none has it. */
const json_t *cdi_spec_of(const struct host *host, const char *name);
const json_t *cdi_entry(const struct host *host, const char *name);

/* A runtime drops a name that two files of one directory define, whatever other directories hold.
 */
struct cdi_conflict {
	const char *first, *second; /* Both are NULL when there is none. */
};
struct cdi_conflict cdi_conflict(const struct host *host, const char *name);

/* The name by which to pass just this NVIDIA GPU: by UUID where that works. NULL when none does. */
const char *cdi_name(const struct host *host, const json_t *device);

/* The one device that a node, a link or a CDI name leads to; else NULL. */
const json_t *device_passed_as(const struct host *host, const char *passed);
