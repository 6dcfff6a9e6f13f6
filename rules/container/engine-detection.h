/* Detects a container's engine and backend from the container's own settings. */
#pragma once

#include "rules/container/binding.h"

/* Fills in the binding's engine and backend. Call exposure_resolve() first. */
void engine_identify(struct binding *binding, const struct intent *intent);

/*
 * Returns the environment variable that turns off the engine's use of its device, as described by
 * "switch" in the profile; or NULL.
 */
const struct variable *engine_switched_off(const struct container *container,
					   const json_t *profile);

/* Returns the environment variable that selects the Vulkan drivers to load, or NULL. */
const struct variable *vulkan_driver_filter(const struct container *container);
bool vulkan_filter_allows(const struct variable *filter, const json_t *device);
