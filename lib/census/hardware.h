/* What is known about vendors, kernel drivers and Vulkan drivers. */
#pragma once

#include "lib/util.h"

struct npu_model {
	const char *pci_ids; /* globs */
	int revision;	     /* -1 for any */
	const char *arch;
	const char *name;
	int contexts; /* hardware contexts; -1 when not known */
};

struct driver {
	const char *name; /* as sysfs has it */
	const char *vendor;
	const char *kind;
	const char *backends;
	const char *manifests; /* globs for the Vulkan manifests that a container should use */
};

struct manifest {
	const char *globs;
	const char *drivers; /* the kernel drivers that it opens */
	bool mesa;	     /* installed as a set, so being unused means nothing */
};

/* Each returns NULL for what it does not know. */
const char *vendor_by_pci_id(const char *pci_id);	       /* of "1002:1586" */
const char *modules_for(const char *vendor, const char *kind); /* words, the usual one first */
const struct npu_model *npu_by_pci_id(const char *pci_id, int64_t revision);
const struct driver *driver_by_name(const char *name);
const struct manifest *manifest_by_file(const char *file_name);
