/* Calculates the headroom: how much memory an engine can still allocate. Swap never counts. */
#pragma once

#include "rules/plan/backend.h"

/* Where an engine would run. Any member but the census may be NULL. */
struct placement {
	const json_t *census;
	const json_t *device; /* NULL for the CPU */
	const struct backend *backend;
	const json_t *service;	    /* The account that runs the engine. */
	const json_t *running;	    /* The engine to be replaced; see host_running(). */
	const json_t *mig_instance; /* If NULL, the one with the most free memory. */
};

struct headroom {
	int64_t bytes;
	const char *limited_by; /* NULL when `bytes` is unknown */
	/* The headroom if nothing else were running. It may be known when `bytes` is not. */
	int64_t capacity_bytes;
	/*
	 * `bytes` may be an estimate, or a limit that an engine can exceed. Only a requirement
	 * above this figure is certain not to fit, so the gate uses it. It is often unknown.
	 */
	int64_t hard_limit_bytes;
	int64_t host_bytes;   /* Available system RAM. */
	int64_t budget_bytes; /* Sum of the budgets of the usable Vulkan heaps. */
	int64_t own_bytes;    /* Used by the engine to be replaced, and counted as free. */
	bool needs_root;      /* `bytes` is unknown because other users' processes are hidden. */
	const json_t *mig_instance; /* The MIG instance that these figures describe. */
};

#define HEADROOM_UNKNOWN ((struct headroom){ UNKNOWN, NULL, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

struct headroom headroom_of(const struct placement *place);

/* Returns the most memory that one engine can get on the device, regardless of current use. */
int64_t device_capacity(const json_t *census, const json_t *device);

/* Returns the smaller of an amdgpu's GTT size and the TTM limit. */
int64_t gtt_ceiling(const json_t *census, const json_t *device);

/* True if an AMD GPU is split into partitions. Its render node then reaches only the first. */
bool is_partitioned(const json_t *device);
