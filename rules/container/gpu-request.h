/*
 * GPU requests, which ask for a GPU without naming its device nodes: --gpus, a Compose device
 * reservation, or a vendor's OCI runtime.
 */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

#define VULKAN_CAPABILITIES "compute,utility,graphics"

/* A vendor's container toolkit. */
struct toolkit {
	/* Name of the vendor, of its OCI runtime, and of its driver in a request. */
	const char *name;
	const char *title;
	const char *cdi_kind;
	const char *variable; /* The environment variable that selects GPUs for the OCI runtime. */
};

struct gpu_request {
	const char *driver; /* NULL lets the daemon choose the driver. */
	const json_t *ids;  /* GPU indexes, UUIDs or "all". If empty, `count` applies. */
	int64_t count;	    /* Number of GPUs; UNKNOWN means all. */
	const char *capabilities;
	const char *dropped; /* Why the request is refused or ignored, or NULL. */
};

/* Adds a mapping for each GPU that is asked for. */
void container_add_request(struct container *container, struct setting setting,
			   struct gpu_request request);

/* Parses a value of --gpus and adds its mappings to the container. */
void container_add_gpus(struct container *container, struct setting gpus);

/*
 * Adds the GPUs that a vendor's OCI runtime selects from the container's environment variables, so
 * call it once all of those are known. Also marks as dropped any request for a driver that the
 * host's Docker daemon lacks.
 */
void container_add_runtime_request(struct container *container, const struct host *host);

/* Returns the toolkit whose OCI runtime starts the container, or NULL. */
const struct toolkit *toolkit_running(const struct container *container, const struct host *host);

/* Returns the toolkit that the host's Docker daemon uses to serve a GPU request. */
const struct toolkit *toolkit_serving(const struct device_mapping *request,
				      const struct host *host);

/* Returns Docker's error message for the container's GPU request when no toolkit is installed. */
const char *request_refusal(const struct container *container, const struct host *host);

/* Returns the census entry for a toolkit, or NULL if there is none. */
const json_t *toolkit_facts(const struct toolkit *toolkit, const struct host *host);

/* True if NVIDIA's hook serves the container's requests; false if NVIDIA's runtime uses CDI. */
bool request_goes_by_hook(const struct container *container, const struct host *host);

/* The ways to pass an NVIDIA GPU to a container. nvidia_way() returns the best one for a host. */
enum nvidia_way {
	NVIDIA_BY_CDI,
	NVIDIA_BY_RUNTIME,
	NVIDIA_BY_HOOK,
};
enum nvidia_way nvidia_way(const struct host *host, const json_t *device, bool vulkan);

/*
 * True if a GPU that is passed this way also needs its device nodes passed explicitly. Otherwise
 * the device cgroup denies access, either after "systemctl daemon-reload" or because the toolkit
 * has no-cgroups set.
 */
bool nvidia_way_needs_nodes(const struct host *host, const json_t *device, enum nvidia_way way);

/* Returns the ID that selects a device in a GPU request: its UUID, or else its index. */
const char *request_id(const json_t *census, const json_t *device);

/* True if `id`, which is an index, a UUID or "all", selects the device. */
bool request_selects(const json_t *census, const char *id, const json_t *device);
