/* Infers from an engine's use of a device whether the engine has loaded its model there. */
#pragma once

#include "lib/json.h"

enum footprint {
	FOOTPRINT_NONE,
	/* Only the few buffers that a driver allocates when a program enumerates the device. */
	FOOTPRINT_BUFFERS,
	FOOTPRINT_LOADED,
};

/*
 * Classifies the use of a device by a set of processes. `contexts` is the number of contexts that
 * the driver lists for them, and `bytes` is their memory on the device. Either is UNKNOWN if the
 * driver does not report it.
 */
enum footprint footprint_on(const json_t *device, bool open, int64_t contexts, int64_t bytes);

/*
 * Like footprint_on(), for entries of the device's "tenants" (the processes that use it) in a
 * census. Stores their total memory on the device in `ret_bytes`.
 */
enum footprint footprint_of_tenants(const json_t *device, const json_t *tenants,
				    int64_t *ret_bytes);
