#include "rules/plan/backend.h"

#include "lib/census/census.h"
#include "lib/census/hardware.h"

static const struct backend backends[] = {
	{ "vulkan", "Vulkan", "gpu", NULL, "render" },
	{ "cuda", "CUDA", "gpu", "nvidia", "nvidia nvidiactl nvidia-uvm", 600 * MIB },
	{ "hip", "HIP", "gpu", "amd", "render kfd" },
	{ "xdna", "XDNA", "npu", "amd", "accel" },
	{ "hexagon", "Hexagon", "npu", "qualcomm", "fastrpc dma-heap" },
	{ "rknn", "RKNN", "npu", "rockchip", "render|rknpu" },
	{ "cpu", "CPU", NULL, NULL, "" },
};

const struct backend *backend_at(size_t index)
{
	return index < ARRAY_SIZE(backends) ? &backends[index] : NULL;
}

const struct backend *backend_by_name(const char *name)
{
	FOREACH_ROW(backend, backends)
		if (streq(backend->name, name))
			return backend;
	return NULL;
}

bool backend_suits(const struct backend *backend, const json_t *device)
{
	return j_is(device, "kind", backend->kind) &&
	       (!backend->vendor || j_is(device, "vendor", backend->vendor));
}

const struct backend *backend_for(const json_t *device)
{
	FOREACH_ROW(backend, backends)
		if (backend_suits(backend, device))
			return backend;
	return NULL;
}

const struct backend *backend_native_to(const json_t *device)
{
	json_auto_t *names = j_split(driver_of(device)->backends, " ");

	return backend_by_name(j_at(names, 0)) ?: backend_for(device);
}

bool backend_is(const struct backend *backend, const char *name)
{
	return backend && streq(backend->name, name);
}

static json_t *node_of_any(const json_t *device, const char *types)
{
	json_auto_t *choices = j_split(types, "|");

	J_FOREACH_STR(type, choices)
		if (device_node(device, type))
			return device_node(device, type);
	return NULL;
}

static json_t *node_types(const struct backend *backend, const json_t *device)
{
	const char *types = NULL;

	if (backend_is(backend, "vulkan"))
		types = driver_of(device)->vulkan_nodes;
	else if (backend_is(backend, "cuda"))
		types = driver_of(device)->cuda_nodes;
	return j_split(either(types, backend->nodes), " ");
}

json_t *backend_nodes(const struct backend *backend, const json_t *device)
{
	json_auto_t *types = node_types(backend, device);
	json_t *nodes = json_array();

	J_FOREACH_STR(type, types)
		json_array_append(nodes, node_of_any(device, type));
	return nodes;
}

const char *backend_obstacle(const struct backend *backend, const json_t *device)
{
	const char *name = j_str(device, "driver"), *state = j_str(device, "npu.state");
	const struct driver *driver = driver_by_name(name);
	json_auto_t *types = node_types(backend, device);

	if (!name)
		return "no driver is bound to it";
	if (in_words("vfio-pci pci-stub", name))
		return text("it is bound to %s, for a virtual machine", name);
	/* An unknown driver with a render node may well have a Vulkan driver too. */
	if (driver ? !in_words(driver->backends, backend->name) : backend->vendor != NULL)
		return text("the %s driver cannot run %s", name, backend->title);
	if (state && !in_words("running attached", state))
		return text("the core is %s", state);

	J_FOREACH_STR(type, types)
		if (!node_type_named(type)->on_demand && !node_of_any(device, type))
			return text("it has no %s device node", type);
	return NULL;
}

const char *backend_unsupported(const struct backend *backend, const json_t *device)
{
	if (j_get(device, "mig.instances") && j_count(device, "mig.instances") == 0)
		return "it is in MIG mode and has no instance; create one with nvidia-smi mig";
	/* With several suspended NVIDIA GPUs, it is unknown which device node belongs to which. */
	if (device_asleep(device) && j_is(device, "driver", "nvidia") &&
	    !device_node(device, "nvidia"))
		return "it is asleep, so its device node is unknown; name it with --device, or give --wake";
	return backend_is(backend, "vulkan") ? device_vulkan_obstacle(device) : NULL;
}
