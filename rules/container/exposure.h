/* Resolves a container's device mappings to the devices in the census. */
#pragma once

#include "rules/container/binding.h"

/* Fills in the binding's `mappings` and `exposed`. */
void exposure_resolve(struct binding *binding);

/* True if some mapping is specifically for a GPU or NPU. Passing all of /dev does not count. */
bool maps_accelerator(const struct binding *binding);

/* True if the name in a mapping suggests that it is meant for an NPU. */
bool mapping_is_for_npu(const struct device_mapping *mapping);

const struct exposed_device *exposed_find(const struct binding *binding, const json_t *device);

/* Returns the mapping that passes a device node by path (not by CDI, toolkit or mount), or NULL. */
const struct resolved_mapping *exposed_by_path(const struct binding *binding, const json_t *node);

/* A device is usable if its compute node is visible in the container. `exposed` may be NULL. */
bool exposed_is_usable(const struct exposed_device *exposed);
bool exposed_has_node(const struct exposed_device *exposed, const json_t *node);

/* Returns the number of devices that the container can use and that suit a backend. */
int64_t exposed_count_for(const struct binding *binding, const struct backend *backend);
