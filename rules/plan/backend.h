/* The backends, and what each requires of a device regardless of the engine. */
#pragma once

#include "lib/json.h"

#define VULKAN_NEEDED "1.2" /* The oldest Vulkan version that ggml supports. */

struct backend {
	const char *name;
	const char *title;
	const char *kind;      /* Kind of device, or NULL for the CPU. */
	const char *vendor;    /* NULL if any vendor will do. */
	const char *nodes;     /* Device node types, the main one first; a|b means either. */
	int64_t runtime_bytes; /* Device memory that the backend's own libraries use. */
};

const struct backend *backend_at(size_t index); /* NULL if the index is too high. */
const struct backend *backend_by_name(const char *name);

/* Returns the first backend that suits the device, or NULL. */
const struct backend *backend_for(const json_t *device);

/* Returns the backend to assume for a device when none was named, or NULL. */
const struct backend *backend_native_to(const json_t *device);

bool backend_is(const struct backend *backend, const char *name); /* `backend` may be NULL. */

/* True if the device's kind and vendor match the backend, whatever state the device is in. */
bool backend_suits(const struct backend *backend, const json_t *device);

/* Returns why a suitable device cannot be used now, such as a missing driver, or NULL. */
const char *backend_obstacle(const struct backend *backend, const json_t *device);

/* Like backend_obstacle(), for causes that are only inferred. The gate does not check these. */
const char *backend_unsupported(const struct backend *backend, const json_t *device);

/* Returns a new array of the device nodes that the engine must open, the main one first. */
json_t *backend_nodes(const struct backend *backend, const json_t *device);
