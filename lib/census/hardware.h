/* Tables of known vendors, kernel drivers, device node types and Vulkan drivers. */
#pragma once

#include "lib/json.h"

#define XRT_HEAP_BYTES (64 * MIB) /* memory that XRT locks as soon as it opens an NPU */

/* /dev/NAME.d is a directory that holds a copy of the device node that /dev/NAME links to. */
#define NODE_COPY_SUFFIX ".d"

struct driver {
	const char *name; /* driver name in sysfs */
	const char *vendor;
	const char *kind;
	const char *backends;  /* supported backends, with the native one first */
	const char *manifests; /* globs for the Vulkan manifests that a container should use */

	/*
	 * The remaining members are for drivers whose libraries must match the kernel module, such
	 * as NVIDIA's.
	 */

	/* CDI kind that gives a container the device nodes and the libraries. */
	const char *cdi_kind;
	/* Type of device node used for compute, if that is not the device's main node. */
	const char *compute_node;
	/* Types of device node that Vulkan and CUDA open, if not the backend's default. */
	const char *vulkan_nodes, *cuda_nodes;
	/* Package set in packages.json that an image needs for Vulkan, if not Mesa. */
	const char *vulkan_packages;
	/* True if the CDI spec has only the device "all", and no individual GPUs. */
	bool cdi_all_only;
};

enum node_role {
	NODE_OTHER, /* The device node belongs to one device but is not used for compute. */
	NODE_COMPUTE,
	NODE_SHARED, /* All devices of a driver share the device node. */
};

struct node_type {
	const char *name; /* value of a device node's "type" in the census */
	enum node_role role;
	const char *subsystem; /* NULL for a device node that udev does not manage */
	/* Glob for the kernel name, if the number in that name can change on reboot. */
	const char *numbered;
	const char *udev_group; /* group that udev's default rules assign, or NULL */
	/* Narrowest SELinux boolean that lets a container use the device node, or NULL. */
	const char *selinux_boolean;
	bool on_demand; /* True if the driver's libraries create the device node on first use. */
};

struct manifest {
	const char *globs;
	const char *drivers; /* kernel drivers that this Vulkan driver works with */
	/* True for a Mesa driver. Mesa installs all its drivers, so an unused one is normal. */
	bool mesa;
	/* True if the Vulkan driver opens every render node before checking its kernel driver. */
	bool opens_every_node;
};

/* The following lookups return NULL if there is no match. */
const char *vendor_by_pci_id(const char *pci_id); /* takes an ID such as "1002:1586" */
/* Returns the kernel modules for a vendor's "gpu" or "npu" devices, the usual module first. */
const char *modules_for(const char *vendor, const char *kind);
/* Each returns a row of rules/data/hardware.json, or NULL. */
const json_t *npu_by_pci_id(const char *pci_id, int64_t revision);
const json_t *gpu_by_pci_id(const char *pci_id);
const struct driver *driver_by_name(const char *name);
const struct manifest *manifest_by_file(const char *file_name);

/* The lookup functions below accept NULL, and return an all-zero row if there is no match. */
const struct driver *driver_of(const json_t *device);
const struct node_type *node_type_named(const char *name);
const struct node_type *node_type_of(const json_t *node);

/*
 * Returns the CDI kind by which the device must be passed to a container, or NULL if passing its
 * device nodes is enough.
 */
const char *device_cdi_kind(const json_t *device);

/* Returns the reason why a GPU cannot run Vulkan despite having the device nodes, or NULL. */
const char *device_vulkan_obstacle(const json_t *device);

/* Returns a fallback name, such as "AMD GPU 1002:7590", for a device whose name is unknown. */
const char *device_generic_name(const json_t *device);

/* Returns the package set in packages.json that provides the device's Vulkan driver. */
const char *device_vulkan_packages(const json_t *device);

/*
 * The main node is the device node by which users identify the device. The compute node is the one
 * that an engine must be able to open.
 */
json_t *device_main_node(const json_t *device);
json_t *device_compute_node(const json_t *device);

/* Returns the number of devices that have a device node of the same type as `node`. */
size_t node_rivals(const json_t *census, const json_t *node);
/* True if the number in the device node's name can change on reboot. */
bool node_can_be_renumbered(const json_t *census, const json_t *node);
