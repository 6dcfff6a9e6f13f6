#include "lib/census/hardware.h"

#include "lib/census/census.h"
#include "lib/embedded.h"

static const struct {
	const char *pci_id, *name, *title, *gpu_modules, *npu_modules;
} vendors[] = {
	{ "1002:", "amd", "AMD", "amdgpu", "amdxdna" },
	{ "1022:", "amd", "AMD", "amdgpu", "amdxdna" },
	{ "10de:", "nvidia", "NVIDIA", "nvidia nouveau", NULL },
	{ "8086:", "intel", "Intel", "i915 xe", "intel_vpu" },
	{ "1af4:", "virtio", "virtio", NULL, NULL },
};

static const struct driver drivers[] = {
	{ "amdgpu", "amd", "gpu", "vulkan hip", "radeon_icd*" },
	{ "radeon", "amd", "gpu", "", NULL },
	{ "nvidia", "nvidia", "gpu", "cuda vulkan", "nvidia_icd*", .cdi_kind = "nvidia.com/gpu",
	  .compute_node = "nvidia", .vulkan_nodes = "nvidia nvidiactl",
	  .vulkan_packages = "nvidia-vulkan" },
	/* The nvgpu module of NVIDIA Jetson boards. */
	{ "gk20a", "nvidia", "gpu", "cuda vulkan", "nvidia_icd*", .cdi_kind = "nvidia.com/gpu",
	  .compute_node = "nvgpu", .vulkan_nodes = "nvgpu nvmap", .cuda_nodes = "nvgpu nvmap",
	  .vulkan_packages = "nvidia-vulkan", .cdi_all_only = true },
	/* An NVIDIA GPU that Windows shares with WSL2. */
	{ "dxg", "nvidia", "gpu", "cuda", NULL, .cdi_kind = "nvidia.com/gpu", .cuda_nodes = "dxg",
	  .cdi_all_only = true },
	{ "nouveau", "nvidia", "gpu", "vulkan", "nouveau_icd*" },
	{ "i915", "intel", "gpu", "vulkan", "intel_icd*,intel_hasvk_icd*" },
	{ "xe", "intel", "gpu", "vulkan", "intel_icd*" },
	{ "virtio-pci", "virtio", "gpu", "vulkan", "virtio_icd*" },
	{ "panfrost", "arm", "gpu", "vulkan", "panfrost_icd*" },
	{ "panthor", "arm", "gpu", "vulkan", "panfrost_icd*" },
	{ "v3d", "broadcom", "gpu", "vulkan", "broadcom_icd*" },
	{ "amdxdna", "amd", "npu", "xdna", NULL },
	{ "intel_vpu", "intel", "npu", "", NULL },
	{ "fastrpc", "qualcomm", "npu", "hexagon", NULL },
	{ "RKNPU", "rockchip", "npu", "rknn", NULL },
	{ "rocket", "rockchip", "npu", "", NULL },
};

#define DRI_BOOLEAN "container_use_dri_devices"
#define XSERVER_BOOLEAN "container_use_xserver_devices"

/* The order matters: a device's main node is its first NODE_COMPUTE type in this table. */
static const struct node_type node_types[] = {
	{ "render", NODE_COMPUTE, "drm", "renderD*", "render", DRI_BOOLEAN },
	{ "accel", NODE_COMPUTE, "accel", "accel*", "render", DRI_BOOLEAN },
	{ "nvidia", NODE_COMPUTE, .selinux_boolean = XSERVER_BOOLEAN, .on_demand = true },
	{ "nvgpu", NODE_COMPUTE },
	{ "dxg", NODE_COMPUTE },
	{ "fastrpc", NODE_COMPUTE, "misc" },
	{ "rknpu", NODE_COMPUTE, "misc" },
	{ "card", NODE_OTHER, "drm", "card*", "video" },
	{ "kfd", NODE_SHARED, "kfd", NULL, "render" },
	{ "nvidiactl", NODE_SHARED, .selinux_boolean = XSERVER_BOOLEAN, .on_demand = true },
	{ "nvidia-uvm", NODE_SHARED, .selinux_boolean = XSERVER_BOOLEAN, .on_demand = true },
	{ "nvmap", NODE_SHARED },
	{ "dma-heap", NODE_SHARED, "dma_heap" },
};

static const struct manifest manifests[] = {
	{ "radeon_icd*", "amdgpu", true },
	{ "amd_icd*,amd_pro_icd*", "amdgpu", false },
	{ "nvidia_icd*", "nvidia gk20a", false },
	{ "nouveau_icd*", "nouveau", true },
	{ "intel_icd*", "i915 xe", true },
	{ "intel_hasvk_icd*", "i915", true },
	{ "virtio_icd*,gfxstream_vk_icd*", "virtio-pci", true },
	{ "panfrost_icd*", "panfrost panthor", true },
	{ "broadcom_icd*", "v3d", true },
	{ "asahi_icd*", "asahi", true },
	{ "freedreno_icd*", "adreno msm msm_dpu msm_mdp virtio-pci", true,
	  .opens_every_node = true },
};

const char *vendor_by_pci_id(const char *pci_id)
{
	FOREACH_ROW(vendor, vendors)
		if (startswith(pci_id, vendor->pci_id))
			return vendor->name;
	return NULL;
}

const char *modules_for(const char *vendor, const char *kind)
{
	FOREACH_ROW(row, vendors)
		if (streq(row->name, vendor))
			return streq(kind, "npu") ? row->npu_modules : row->gpu_modules;
	return NULL;
}

static const json_t *models_of(const char *kind)
{
	return j_get(embedded_json("rules/data/hardware.json"), kind);
}

const json_t *npu_by_pci_id(const char *pci_id, int64_t revision)
{
	J_FOREACH(npu, models_of("npus"))
		if (in_globs(j_str(npu, "pci_ids"), pci_id) &&
		    (!j_get(npu, "revision") || j_int(npu, "revision") == revision))
			return npu;
	return NULL;
}

const json_t *gpu_by_pci_id(const char *pci_id)
{
	J_FOREACH(gpu, models_of("gpus"))
		if (in_globs(j_str(gpu, "pci_ids"), pci_id))
			return gpu;
	return NULL;
}

const struct driver *driver_by_name(const char *name)
{
	FOREACH_ROW(driver, drivers)
		if (streq(driver->name, name))
			return driver;
	return NULL;
}

const struct manifest *manifest_by_file(const char *file_name)
{
	FOREACH_ROW(manifest, manifests)
		if (in_globs(manifest->globs, file_name))
			return manifest;
	return NULL;
}

const struct driver *driver_of(const json_t *device)
{
	static const struct driver unknown;

	return driver_by_name(j_str(device, "driver")) ?: &unknown;
}

const struct node_type *node_type_named(const char *name)
{
	static const struct node_type unknown;

	FOREACH_ROW(type, node_types)
		if (streq(type->name, name))
			return type;
	return &unknown;
}

const struct node_type *node_type_of(const json_t *node)
{
	return node_type_named(j_str(node, "type"));
}

const char *device_cdi_kind(const json_t *device)
{
	return driver_of(device)->cdi_kind;
}

static bool has_graphics_instance(const json_t *device)
{
	J_FOREACH(instance, j_get(device, "mig.instances"))
		if (contains(j_str(instance, "name"), "+gfx"))
			return true;
	return false;
}

const char *device_vulkan_obstacle(const json_t *device)
{
	/* If a Vulkan driver was seen to support the device, the known limits do not apply. */
	if (j_count(device, "vulkan") > 0)
		return NULL;
	if (in_words("gfx908 gfx90a gfx942 gfx950", j_str(device, "arch")))
		return "no Vulkan driver supports AMD's CDNA accelerators, which need HIP";
	if (j_true(device, "mig.enabled") && !has_graphics_instance(device))
		return "it is in MIG mode, where only a +gfx instance has Vulkan";
	if (j_false(device, "venus"))
		return "the hypervisor does not offer Venus, which Vulkan on a virtio GPU needs";
	if (j_is(device, "driver", "vmwgfx"))
		return "VMware's virtual GPU has no Vulkan driver";
	if (j_is(device, "bus", "host1x") || j_is(device, "driver", "nv_platform"))
		return "it is a Tegra's display or video engine, not its GPU";
	return NULL;
}

const char *device_generic_name(const json_t *device)
{
	const char *name = j_is(device, "kind", "npu") ? "NPU" : "GPU";
	const char *maker = j_str(device, "driver");

	FOREACH_ROW(vendor, vendors)
		if (j_is(device, "vendor", vendor->name))
			maker = vendor->title;
	if (maker)
		name = text("%s %s", maker, name);
	return j_str(device, "pci_id") ? text("%s %s", name, j_str(device, "pci_id")) : name;
}

const char *device_vulkan_packages(const json_t *device)
{
	return either(driver_of(device)->vulkan_packages, "mesa");
}

json_t *device_main_node(const json_t *device)
{
	FOREACH_ROW(type, node_types)
		if (type->role == NODE_COMPUTE && device_node(device, type->name))
			return device_node(device, type->name);
	return NULL;
}

json_t *device_compute_node(const json_t *device)
{
	const char *type = driver_of(device)->compute_node;

	return type ? device_node(device, type) : device_main_node(device);
}

size_t node_rivals(const json_t *census, const json_t *node)
{
	size_t n = 0;

	J_FOREACH(device, census_devices(census))
		n += device_node(device, j_str(node, "type")) != NULL;
	return n;
}

bool node_can_be_renumbered(const json_t *census, const json_t *node)
{
	/* An LXC container has no udev, and its host chooses which device nodes it gets. */
	return node_type_of(node)->numbered && node_rivals(census, node) > 1 &&
	       !j_get(census, "host.lxc");
}
