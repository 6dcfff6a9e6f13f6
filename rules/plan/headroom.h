/* How much memory an engine can still get. Swap never counts. */
#pragma once

#include "rules/plan/backend.h"

/* Where an engine would run. Any member but the census and the unit may be NULL. */
struct placement {
	const json_t *census;
	const json_t *device; /* NULL for the CPU */
	const struct backend *backend;
	const json_t *service;	    /* the account that runs the engine */
	const json_t *running;	    /* the engine that this one will replace; see host_running() */
	const json_t *mig_instance; /* NULL to take the one with most room */
};

struct headroom {
	int64_t bytes;
	const char *limited_by; /* NULL when `bytes` is unknown */
	/* What there would be with nothing else running. It may be known when `bytes` is not. */
	int64_t capacity_bytes;
	/*
	 * `bytes` may rest on an estimate, or on a limit that an engine can get past. Only a need
	 * above this figure is sure not to fit, so the gate goes by it. It is often unknown.
	 */
	int64_t hard_limit_bytes;
	int64_t host_bytes;   /* of RAM, for the engine's host side */
	int64_t budget_bytes; /* Vulkan's, over the heaps that count */
	int64_t own_bytes;    /* held by the unit's running engine, and counted as free */
	bool needs_root;      /* `bytes` is unknown because other users' processes are hidden. */
	const json_t *mig_instance; /* the one that the figures are for */
};

#define HEADROOM_UNKNOWN ((struct headroom){ UNKNOWN, NULL, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

struct headroom headroom_of(const struct placement *place);

/* The most that a device can ever give one engine, whatever runs on it now. */
int64_t device_capacity(const json_t *census, const json_t *device);

/* The smaller of an amdgpu's GTT size and the TTM limit. */
int64_t gtt_ceiling(const json_t *census, const json_t *device);

/* Whether an AMD GPU is split into partitions. Its render node then reaches only the first. */
bool is_partitioned(const json_t *device);
