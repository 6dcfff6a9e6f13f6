/* Whether an engine has loaded its model on a device, from what its processes hold there. */
#pragma once

#include "lib/json.h"

enum footprint {
	FOOTPRINT_NONE,
	/* Only the few buffers that a driver allocates when a program enumerates the device. */
	FOOTPRINT_BUFFERS,
	FOOTPRINT_LOADED,
};

/*
 * `contexts` is how many the driver lists for those processes, and `bytes` is their memory on the
 * device. Each is UNKNOWN if the driver does not report it.
 */
enum footprint footprint_on(const json_t *device, bool open, int64_t contexts, int64_t bytes);

/* The same for some of the device's "tenants" in a census, with their memory on it. */
enum footprint footprint_of_tenants(const json_t *device, const json_t *tenants,
				    int64_t *ret_bytes);
