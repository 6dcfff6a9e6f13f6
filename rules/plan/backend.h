/* What each backend needs of a device, whichever engine uses it. */
#pragma once

#include "lib/json.h"

#define VULKAN_NEEDED "1.2" /* by ggml */

struct backend {
	const char *name;
	const char *title;
	const char *kind;      /* of device; NULL for the CPU */
	const char *vendor;    /* NULL for any */
	const char *nodes;     /* types; the first is the device's own, and a|b is either */
	int64_t runtime_bytes; /* The device memory that the backend's own libraries take. */
};

const struct backend *backend_at(size_t index); /* NULL past the last */
const struct backend *backend_by_name(const char *name);
const struct backend *backend_for(const json_t *device); /* the first that suits it, or NULL */

/* The backend to assume for a device when nothing names one; or NULL. */
const struct backend *backend_native_to(const json_t *device);

bool backend_is(const struct backend *backend, const char *name); /* takes NULL */

/* Whether this is the backend's sort of hardware, in whatever state. */
bool backend_suits(const struct backend *backend, const json_t *device);

/* Why suitable hardware cannot serve as it is, or NULL. */
const char *backend_obstacle(const struct backend *backend, const json_t *device);

/* The same, for causes that are inferred from the kind of device. The gate leaves these out. */
const char *backend_unsupported(const struct backend *backend, const json_t *device);

/* A new array of the device's nodes that must open, its own first. */
json_t *backend_nodes(const struct backend *backend, const json_t *device);
