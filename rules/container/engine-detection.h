/* Which engine a container runs, and on which backend, as far as the container itself tells. */
#pragma once

#include "rules/container/binding.h"

/* Fills in the binding's engine and backend. Its mappings must have been resolved. */
void engine_identify(struct binding *binding, const struct intent *intent);

/* The variable that keeps an engine off its device, by its profile's "switch"; or NULL. */
const struct variable *engine_switched_off(const struct container *container,
					   const json_t *profile);

/* The variable that names the Vulkan drivers to load, or NULL. */
const struct variable *vulkan_driver_filter(const struct container *container);
bool vulkan_filter_allows(const struct variable *filter, const json_t *device);
