/* Census accessors that probes, rules and reports share. */
#pragma once

#include "lib/census/hardware.h"

#define SCHEMA_VERSION 1
#define CENSUS_MAX (64 * MIB)

json_t *census_devices(const json_t *census);
json_t *census_probe(const json_t *census, const char *name);

/* A new array of the devices that a --device value names. */
json_t *census_select(const json_t *census, const char *selector);

/* The one device that a selector names; NULL for no selector, no match or several. */
json_t *census_named(const json_t *census, const char *selector);

/* "C5:00.0" and NVML's "00000000:C5:00.0" as "0000:c5:00.0"; NULL for anything else. */
const char *pci_address(const char *s);

const char *device_id(const json_t *device);
const char *device_label(const json_t *device); /* "0000:01:00.0 (GeForce RTX 3090, nvidia)" */
const char *device_labels(const json_t *devices);
bool device_asleep(const json_t *device);
bool is_xdna(const json_t *device);   /* with or without its driver */
bool is_nvidia(const json_t *device); /* with one of NVIDIA's own drivers, and not nouveau */
json_t *device_node(const json_t *device, const char *type);

/* By its own path, or that of a link or of a directory with its copy. */
json_t *device_node_at(const json_t *device, const char *path);

/* The entry of the Vulkan driver that a container would use, or else any. */
json_t *device_vulkan(const json_t *device);

/* The MIG instance of an NVIDIA GPU that has this UUID. Takes NULL. */
json_t *device_mig_instance(const json_t *device, const char *uuid);
