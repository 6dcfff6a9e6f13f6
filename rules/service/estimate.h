/* Estimates how much memory a service needs, whether it is a speech engine or another server. */
#pragma once

#include "rules/service/service.h"

struct estimate {
	int64_t bytes;	   /* UNKNOWN if there is no estimate. */
	const char *basis; /* What the figure is for, or why it is unknown; may be NULL. */
	const char *doubt; /* Why it may need more than `bytes`, or NULL. */
	bool elastic;	   /* With less memory, the server moves layers to the CPU and runs on. */
};

/* Returns the GPU or NPU whose memory the service uses, or NULL if it uses the host's RAM. */
const json_t *service_memory_device(const struct service *service);

/* Returns the service's peak use of that memory, from its plan or from rules/data/servers.json. */
struct estimate service_estimate(const struct service *service);
