/* Follows a container's device mappings to the devices of a census. */
#pragma once

#include "rules/container/binding.h"

/* Fills in the binding's `mappings` and `exposed`. */
void exposure_resolve(struct binding *binding);

/* Whether some mapping is for an accelerator in particular, which all of /dev is not. */
bool maps_accelerator(const struct binding *binding);

/* Whether a mapping, by its name, is meant for an NPU. */
bool mapping_is_for_npu(const struct device_mapping *mapping);

const struct exposed_device *exposed_find(const struct binding *binding, const json_t *device);

/* The mapping that passes a node as a device, by a path; or NULL. */
const struct resolved_mapping *exposed_by_path(const struct binding *binding, const json_t *node);

/* These take NULL. A device is usable when the node that it computes on is exposed. */
bool exposed_is_usable(const struct exposed_device *exposed);
bool exposed_has_node(const struct exposed_device *exposed, const json_t *node);

/* How many of the devices that the container can use suit a backend. */
int64_t exposed_count_for(const struct binding *binding, const struct backend *backend);
