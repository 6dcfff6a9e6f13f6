/*
 * A Vulkan layer that makes a real driver compute wrong results, in the way that the environment
 * variable FAULT selects. It identifies a shader only by its SPIR-V instructions. With PCI_ADDRESS,
 * it also presents the device as an integrated GPU at that address.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

/* The functions of the next layer are looked up once, while the instance or the device is made. */
#define LOOK_UP(get, object, name) (next.name = (PFN_##name)(get)(object, #name))

#define HEADER_WORDS 5
#define ALIASED_ADDRESS_BIT (32 << 20)

enum opcode {
	OP_CAPABILITY = 17,
	OP_CONTROL_BARRIER = 224,
	OP_FADD = 129,
	OP_FSUB = 131,
	OP_FMUL = 133,
	OP_UDIV = 134,
	OP_UMOD = 137,
	OP_SUBGROUP_FADD = 350,
	OP_SUBGROUP_FMAX = 358,
	OP_SDOT = 4450,
	OP_SUDOT = 4452,
};

/*
 * The kinds of shader. A shader belongs to the first row whose instruction, and capability if the
 * row has one, it contains.
 */
static const struct kind {
	const char *name;
	uint32_t instruction, capability;
	uint32_t right, wrong; /* The fault replaces opcode `right` with `wrong`. */
} kinds[] = {
	{ "dot-int8", OP_SDOT, 0, OP_SDOT, OP_SUDOT },
	{ "subgroup", OP_SUBGROUP_FADD, 0, OP_SUBGROUP_FADD, OP_SUBGROUP_FMAX },
	{ "matvec-f16", OP_CAPABILITY, 9, OP_FMUL, OP_FADD },
	{ "storage-f16", OP_CAPABILITY, 4433, OP_FMUL, OP_FADD },
	{ "shared-memory", OP_CONTROL_BARRIER, 0, OP_FADD, OP_FSUB },
	{ "matvec-f32", OP_FMUL, 0, OP_FMUL, OP_FADD },
	{ "gather", OP_UMOD, 0, OP_UMOD, OP_UDIV },
};

static PFN_vkGetInstanceProcAddr next_instance_address;
static PFN_vkGetDeviceProcAddr next_device_address;
static struct {
	PFN_vkCreateInstance vkCreateInstance;
	PFN_vkCreateDevice vkCreateDevice;
	PFN_vkGetPhysicalDeviceProperties2 vkGetPhysicalDeviceProperties2;
	PFN_vkCreateShaderModule vkCreateShaderModule;
	PFN_vkCmdDispatch vkCmdDispatch;
	PFN_vkCmdCopyBuffer vkCmdCopyBuffer;
	PFN_vkWaitForFences vkWaitForFences;
} next;
static const char *last_shader = "";

/* FAULT is KIND or HOW:KIND. */
static bool has_fault(const char *how, const char *kind)
{
	const char *fault = getenv("FAULT");

	return fault && strncmp(fault, how, strlen(how)) == 0 &&
	       strcmp(fault + strlen(how), kind) == 0;
}

static const struct kind *kind_of(const uint32_t *code, size_t words)
{
	for (const struct kind *k = kinds; k < kinds + sizeof(kinds) / sizeof(*kinds); k++)
		for (size_t i = HEADER_WORDS; i < words; i += code[i] >> 16)
			if ((code[i] & 0xffff) == k->instruction &&
			    (!k->capability || code[i + 1] == k->capability))
				return k;
	return NULL;
}

static VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
				   const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
	size_t words = info->codeSize / 4;
	const struct kind *kind = kind_of(info->pCode, words);
	uint32_t *code = malloc(info->codeSize);
	VkShaderModuleCreateInfo changed = *info;

	last_shader = kind ? kind->name : "";
	if (!code || has_fault("crash:", last_shader))
		abort();
	memcpy(code, info->pCode, info->codeSize);
	for (size_t i = HEADER_WORDS; kind && has_fault("", kind->name) && i < words;
	     i += code[i] >> 16)
		if ((code[i] & 0xffff) == kind->right)
			code[i] = (code[i] & ~0xffffU) | kind->wrong;
	changed.pCode = code;

	VkResult result = next.vkCreateShaderModule(device, &changed, allocator, module);

	free(code);
	return result;
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
	static int calls;

	if (!has_fault("sometimes:", last_shader) || ++calls % 3 != 0)
		next.vkCmdDispatch(commands, x, y, z);
}

static void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t n,
			  const VkBufferCopy *regions)
{
	for (uint32_t i = 0; i < n; i++) {
		VkBufferCopy region = regions[i];

		if (has_fault("", "large-buffer"))
			region.srcOffset &= ~(VkDeviceSize)ALIASED_ADDRESS_BIT;
		next.vkCmdCopyBuffer(commands, from, to, 1, &region);
	}
}

static VkResult WaitForFences(VkDevice device, uint32_t n, const VkFence *fences, VkBool32 all,
			      uint64_t timeout)
{
	while (has_fault("hang:", last_shader))
		pause();
	if (has_fault("lost:", last_shader))
		return VK_ERROR_DEVICE_LOST;
	return next.vkWaitForFences(device, n, fences, all, timeout);
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice physical,
					 VkPhysicalDeviceProperties2 *all)
{
	char *address = getenv("PCI_ADDRESS");

	next.vkGetPhysicalDeviceProperties2(physical, all);
	if (!address)
		return;
	all->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
	for (VkBaseOutStructure *s = all->pNext; s; s = s->pNext)
		if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT) {
			VkPhysicalDevicePCIBusInfoPropertiesEXT *pci = (void *)s;
			char *rest = address;

			pci->pciDomain = strtoul(rest, &rest, 16);
			pci->pciBus = strtoul(rest + 1, &rest, 16);
			pci->pciDevice = strtoul(rest + 1, &rest, 16);
			pci->pciFunction = strtoul(rest + 1, &rest, 16);
		}
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info,
			       const VkAllocationCallbacks *allocator, VkInstance *created)
{
	VkLayerInstanceCreateInfo *link = (void *)info->pNext;

	while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
	       link->function != VK_LAYER_LINK_INFO)
		link = (void *)link->pNext;
	next_instance_address = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	LOOK_UP(next_instance_address, NULL, vkCreateInstance);

	VkResult result = next.vkCreateInstance(info, allocator, created);

	if (result == VK_SUCCESS) {
		LOOK_UP(next_instance_address, *created, vkCreateDevice);
		LOOK_UP(next_instance_address, *created, vkGetPhysicalDeviceProperties2);
	}
	return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkDevice *created)
{
	VkLayerDeviceCreateInfo *link = (void *)info->pNext;

	while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
	       link->function != VK_LAYER_LINK_INFO)
		link = (void *)link->pNext;
	next_device_address = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;

	VkResult result = next.vkCreateDevice(physical, info, allocator, created);

	if (result == VK_SUCCESS) {
		LOOK_UP(next_device_address, *created, vkCreateShaderModule);
		LOOK_UP(next_device_address, *created, vkCmdDispatch);
		LOOK_UP(next_device_address, *created, vkCmdCopyBuffer);
		LOOK_UP(next_device_address, *created, vkWaitForFences);
	}
	return result;
}

#define OFFER(function)                        \
	if (strcmp(name, "vk" #function) == 0) \
	return (PFN_vkVoidFunction)(function)

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice of, const char *name)
{
	OFFER(GetDeviceProcAddr);
	OFFER(CreateShaderModule);
	OFFER(CmdDispatch);
	OFFER(CmdCopyBuffer);
	OFFER(WaitForFences);
	return next_device_address(of, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance of, const char *name)
{
	OFFER(GetInstanceProcAddr);
	OFFER(GetDeviceProcAddr);
	OFFER(CreateInstance);
	OFFER(CreateDevice);
	OFFER(GetPhysicalDeviceProperties2);
	return next_instance_address ? next_instance_address(of, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = GetInstanceProcAddr;
	interface->pfnGetDeviceProcAddr = GetDeviceProcAddr;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
