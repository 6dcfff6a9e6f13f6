/* Accessors for the census (the JSON inventory of a host), shared by probes, rules and reports. */
#pragma once

#include "lib/census/hardware.h"

#define SCHEMA_VERSION 1
#define CENSUS_MAX (64 * MIB)

json_t *census_devices(const json_t *census);
json_t *census_probe(const json_t *census, const char *name);

/* Returns a new array of the devices that match a --device value. */
json_t *census_select(const json_t *census, const char *selector);

/*
 * Returns the device that matches a selector. Returns NULL if the selector is NULL or does not
 * match exactly one device.
 */
json_t *census_named(const json_t *census, const char *selector);

/*
 * Normalizes a PCI address: "C5:00.0" and NVML's "00000000:C5:00.0" both become "0000:c5:00.0".
 * Returns NULL if `s` is not a PCI address.
 */
const char *pci_address(const char *s);

const char *device_id(const json_t *device);

/* Sets "ambiguous_name" in each device that has the same name as another one. */
void census_mark_ambiguous_names(json_t *census);

/* Returns the device's name for a message. The address is added only if the name is ambiguous. */
const char *device_label(const json_t *device);

/* Returns the address, name and driver, such as "0000:01:00.0 (GeForce RTX 3090, nvidia)". */
const char *device_full_label(const json_t *device);

/* Lists the full labels of some devices, for a user who has to choose one with --device. */
const char *device_labels(const json_t *devices);

bool device_asleep(const json_t *device);
bool is_xdna(const json_t *device);   /* true for an AMD NPU, even if no driver is bound */
bool is_nvidia(const json_t *device); /* true if NVIDIA's own driver is bound, false for nouveau */
json_t *device_node(const json_t *device, const char *type);

/*
 * Returns the device node that `path` refers to, or NULL. `path` may be the node itself, a symlink
 * to it, or a directory that holds a copy of it.
 */
json_t *device_node_at(const json_t *device, const char *path);

/*
 * Returns the device's "vulkan" entry for the driver that a container would use, or else the first
 * entry.
 */
json_t *device_vulkan(const json_t *device);

/* Returns the NVIDIA GPU's MIG instance with this UUID, or NULL. `uuid` may be NULL. */
json_t *device_mig_instance(const json_t *device, const char *uuid);
