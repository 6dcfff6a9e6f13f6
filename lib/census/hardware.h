/* What is known about vendors, kernel drivers, their device nodes and Vulkan drivers. */
#pragma once

#include "lib/json.h"

#define XRT_HEAP_BYTES (64 * MIB) /* XRT locks this much as soon as it opens an NPU. */

/* /dev/NAME.d is a directory with a copy of the node that the link /dev/NAME leads to. */
#define NODE_COPY_SUFFIX ".d"

struct driver {
	const char *name; /* as sysfs has it */
	const char *vendor;
	const char *kind;
	const char *backends;  /* The one that is native to it comes first. */
	const char *manifests; /* globs for the Vulkan manifests that a container should use */

	/* The rest is for a driver whose libraries must match its kernel module, as NVIDIA's do. */

	/* The CDI kind through which a container gets the nodes and the libraries. */
	const char *cdi_kind;
	/* The type of node that work goes through, if not the main one. */
	const char *compute_node;
	/* The types of node that Vulkan and CUDA open, if not the backend's usual ones. */
	const char *vulkan_nodes, *cuda_nodes;
	/* The set in packages.json that an image needs, if not Mesa. */
	const char *vulkan_packages;
	/* The CDI spec names no single GPU, but only "all". */
	bool cdi_all_only;
};

enum node_role {
	NODE_OTHER, /* It belongs to one device, but is not used for compute. */
	NODE_COMPUTE,
	NODE_SHARED, /* All the devices of a driver use the same one. */
};

struct node_type {
	const char *name; /* As the census has it. */
	enum node_role role;
	const char *subsystem; /* NULL for a node that udev does not manage. */
	const char *numbered;  /* A glob for its kernel name, if the number can change at a boot. */
	const char *udev_group; /* The group that udev's own rules give it, if any. */
	/* The narrowest boolean that lets a container use it, if any. */
	const char *selinux_boolean;
	bool on_demand; /* The driver's libraries make it when they are first used. */
};

struct manifest {
	const char *globs;
	const char *drivers; /* the kernel drivers that it opens */
	/* Mesa installs all its drivers together, so an unused one is normal. */
	bool mesa;
	/* It opens every render node, and only then asks whose it is. */
	bool opens_every_node;
};

/* Each returns NULL for what it does not know. */
const char *vendor_by_pci_id(const char *pci_id); /* of "1002:1586" */
/* module names, the usual one first */
const char *modules_for(const char *vendor, const char *kind);
/* Each returns a row of rules/data/hardware.json, or NULL. */
const json_t *npu_by_pci_id(const char *pci_id, int64_t revision);
const json_t *gpu_by_pci_id(const char *pci_id);
const struct driver *driver_by_name(const char *name);
const struct manifest *manifest_by_file(const char *file_name);

/* These take NULL too, and return a row of zeros for what they do not know. */
const struct driver *driver_of(const json_t *device);
const struct node_type *node_type_named(const char *name);
const struct node_type *node_type_of(const json_t *node);

/* The kind of CDI name by which a container must get the device; NULL when paths will do. */
const char *device_cdi_kind(const json_t *device);

/* Why Vulkan cannot run on a GPU that has the nodes for it; else NULL. */
const char *device_vulkan_obstacle(const json_t *device);

/* A name for a device that no database or driver names, such as "AMD GPU 1002:7590". */
const char *device_generic_name(const json_t *device);

/* The set in packages.json that has the user-space part of the device's Vulkan driver. */
const char *device_vulkan_packages(const json_t *device);

/* The node by which people know the device, and the one that an engine must have to use it. */
json_t *device_main_node(const json_t *device);
json_t *device_compute_node(const json_t *device);

/*
 * How many devices have a node of this type, and whether this node's number can change at a boot.
 */
size_t node_rivals(const json_t *census, const json_t *node);
bool node_can_be_renumbered(const json_t *census, const json_t *node);
