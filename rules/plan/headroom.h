/* How much memory an engine can still get. Swap never counts. */
#pragma once

#include "lib/json.h"

struct headroom {
	int64_t bytes;
	const char *limited_by; /* NULL when `bytes` is unknown */
	int64_t host_bytes;	/* of RAM, for the engine's host side */
	int64_t budget_bytes;	/* Vulkan's, over the heaps that count */
	int64_t own_bytes;	/* held by the unit's running engine, and counted as free */
};

/* `device` is NULL for the CPU. `service` describes the account that runs `unit`, or is NULL. */
struct headroom headroom_of(const json_t *census, const json_t *device, const json_t *service,
			    const char *unit);

/* The smaller of an amdgpu's GTT size and the TTM limit. */
int64_t gtt_ceiling(const json_t *census, const json_t *device);
