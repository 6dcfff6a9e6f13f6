/* Asking for a GPU without naming its nodes: --gpus, a reservation, or a vendor's OCI runtime. */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

#define VULKAN_CAPABILITIES "compute,utility,graphics"

/* A vendor's container toolkit. */
struct toolkit {
	const char *name; /* That of its vendor, its OCI runtime and its driver in a request. */
	const char *title;
	const char *cdi_kind;
	const char *variable; /* It tells the OCI runtime which GPUs to bring in. */
};

struct gpu_request {
	const char *driver; /* NULL leaves it to the daemon. */
	const json_t *ids;  /* Indexes, UUIDs or "all". With none, `count` decides. */
	int64_t count;	    /* UNKNOWN for all. */
	const char *capabilities;
	const char *dropped; /* As in struct device_mapping. */
};

/* Adds a mapping for each GPU that is asked for. */
void container_add_request(struct container *container, struct setting setting,
			   struct gpu_request request);

/* Takes the value of --gpus. */
void container_add_gpus(struct container *container, struct setting gpus);

/*
 * Adds what a vendor's OCI runtime reads from the container's variables, once all are known. It
 * also drops the requests for a driver that the host's daemon does not have.
 */
void container_add_runtime_request(struct container *container, const struct host *host);

/* The toolkit whose OCI runtime starts the container, or NULL. */
const struct toolkit *toolkit_running(const struct container *container, const struct host *host);

/* The toolkit that the host's daemon turns to for a request. */
const struct toolkit *toolkit_serving(const struct device_mapping *request,
				      const struct host *host);

/* The words in which Docker refuses the container's request when it has no vendor's toolkit. */
const char *request_refusal(const struct container *container, const struct host *host);

/* What the census knows of it; NULL when that is nothing. */
const json_t *toolkit_facts(const struct toolkit *toolkit, const struct host *host);

/* Whether NVIDIA's hook serves the container's requests, as against its runtime's use of CDI. */
bool request_goes_by_hook(const struct container *container, const struct host *host);

/* How a container is best given an NVIDIA GPU on a host. */
enum nvidia_way {
	NVIDIA_BY_CDI,
	NVIDIA_BY_RUNTIME,
	NVIDIA_BY_HOOK,
};
enum nvidia_way nvidia_way(const struct host *host, const json_t *device, bool vulkan);

/* Whether a reload of systemd, or the toolkit's own settings, would shut a GPU that comes so. */
bool nvidia_way_needs_nodes(const struct host *host, const json_t *device, enum nvidia_way way);

/* What a request calls a device: its UUID, or else its index. */
const char *request_id(const json_t *census, const json_t *device);

/* Whether an index, a UUID or "all" selects a device. */
bool request_selects(const json_t *census, const char *id, const json_t *device);
