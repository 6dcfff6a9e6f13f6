/*
 * A mock Vulkan driver that only describes devices. Each installed copy reads the settings file
 * next to it.
 */
#include <dlfcn.h>
#include <limits.h>
#include <vulkan/vk_icd.h>

#include "tests/mocks/mock.h"

#define DEVICES_MAX 64

static struct device {
	VK_LOADER_DATA loader;
	const json_t *settings;
} devices[DEVICES_MAX];
static VK_LOADER_DATA the_instance;
static json_t *settings;

static const json_t *settings_of(VkPhysicalDevice device)
{
	return ((struct device *)device)->settings;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *alloc,
			       VkInstance *instance)
{
	char path[PATH_MAX];
	Dl_info self;

	dladdr(devices, &self);
	snprintf(path, sizeof(path), "%s.json", self.dli_fname);
	settings = json_load_file(path, 0, NULL);
	mock_log("vulkan %s\n", string(settings, "manifest"));
	misbehave(settings);
	set_loader_magic_value(&the_instance);
	*instance = (VkInstance)&the_instance;
	return is(settings, "fault", "refuse") ? VK_ERROR_INCOMPATIBLE_DRIVER : VK_SUCCESS;
}

static VkResult EnumerateInstanceVersion(uint32_t *version)
{
	*version = VK_API_VERSION_1_3;
	return VK_SUCCESS;
}

static VkResult EnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
						     VkExtensionProperties *list)
{
	*count = 0;
	return VK_SUCCESS;
}

static VkResult EnumeratePhysicalDevices(VkInstance instance, uint32_t *count,
					 VkPhysicalDevice *list)
{
	const json_t *all = json_object_get(settings, "devices");
	uint32_t n = 0;

	for (; n < json_array_size(all) && n < DEVICES_MAX && (!list || n < *count); n++) {
		set_loader_magic_value(&devices[n]);
		devices[n].settings = json_array_get(all, n);
		if (list)
			list[n] = (VkPhysicalDevice)&devices[n];
	}
	*count = n;
	return VK_SUCCESS;
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char *layer,
						   uint32_t *count, VkExtensionProperties *list)
{
	static const char *const names[][2] = { { "budget", "VK_EXT_memory_budget" },
						{ "pci", "VK_EXT_pci_bus_info" },
						{ "drm", "VK_EXT_physical_device_drm" } };
	uint32_t n = 0;

	for (size_t i = 0; i < 3 && (!list || n < *count); i++) {
		if (!given(settings_of(device), names[i][0]))
			continue;
		if (list)
			snprintf(list[n].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s",
				 names[i][1]);
		n++;
	}
	*count = n;
	return VK_SUCCESS;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *p)
{
	*p = (VkPhysicalDeviceProperties){
		.apiVersion = (uint32_t)number(settings_of(device), "api_version"),
		.deviceType = (VkPhysicalDeviceType)number(settings_of(device), "type"),
	};
	snprintf(p->deviceName, sizeof(p->deviceName), "%s", string(settings_of(device), "name"));
}

/*
 * Returns an extension's settings. Aborts if the extension was not advertised, since chaining its
 * structure is then a bug in the caller.
 */
static const json_t *advertised(VkPhysicalDevice device, const char *extension)
{
	if (!given(settings_of(device), extension))
		abort();
	return json_object_get(settings_of(device), extension);
}

static void describe(VkPhysicalDevice device, VkBaseOutStructure *out)
{
	const json_t *s = settings_of(device);

	if (out->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
		VkPhysicalDeviceDriverProperties *p = (void *)out;

		snprintf(p->driverName, sizeof(p->driverName), "%s", string(s, "driver"));
		snprintf(p->driverInfo, sizeof(p->driverInfo), "%s", string(s, "driver_version"));
	} else if (out->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES) {
		VkPhysicalDeviceMaintenance3Properties *p = (void *)out;

		p->maxMemoryAllocationSize = (uint64_t)number(s, "max_allocation");
	} else if (out->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT) {
		VkPhysicalDevicePCIBusInfoPropertiesEXT *p = (void *)out;
		const json_t *pci = advertised(device, "pci");

		p->pciDomain = (uint32_t)number(pci, "domain");
		p->pciBus = (uint32_t)number(pci, "bus");
		p->pciDevice = (uint32_t)number(pci, "device");
		p->pciFunction = (uint32_t)number(pci, "function");
	} else if (out->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT) {
		VkPhysicalDeviceDrmPropertiesEXT *p = (void *)out;
		const json_t *drm = advertised(device, "drm");

		p->hasRender = given(drm, "minor");
		p->renderMajor = p->hasRender ? 226 : 0;
		p->renderMinor = number(drm, "minor");
	}
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *p)
{
	GetPhysicalDeviceProperties(device, &p->properties);
	for (VkBaseOutStructure *out = p->pNext; out; out = out->pNext)
		describe(device, out);
}

static void GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice device,
					       VkPhysicalDeviceMemoryProperties2 *p)
{
	VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = p->pNext;
	json_t *heap;
	size_t i;

	p->memoryProperties = (VkPhysicalDeviceMemoryProperties){ 0 };
	json_array_foreach(json_object_get(settings_of(device), "heaps"), i, heap) {
		p->memoryProperties.memoryHeapCount++;
		p->memoryProperties.memoryHeaps[i] = (VkMemoryHeap){
			(uint64_t)number(heap, "size"),
			given(heap, "device_local") ? VK_MEMORY_HEAP_DEVICE_LOCAL_BIT : 0
		};
		if (budget && advertised(device, "budget"))
			budget->heapBudget[i] = (uint64_t)number(heap, "budget");
	}
}

static void do_nothing(void)
{
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
#define OFFER(function)                        \
	if (strcmp(name, "vk" #function) == 0) \
	return (PFN_vkVoidFunction)(function)
	OFFER(CreateInstance);
	OFFER(EnumerateInstanceVersion);
	OFFER(EnumerateInstanceExtensionProperties);
	OFFER(EnumeratePhysicalDevices);
	OFFER(EnumerateDeviceExtensionProperties);
	OFFER(GetPhysicalDeviceProperties);
	OFFER(GetPhysicalDeviceProperties2);
	OFFER(GetPhysicalDeviceMemoryProperties2);

	/* The loader rejects a driver that lacks a core function, even one that is never called. */
	if (strstr(name, "KHR") || strstr(name, "EXT") || strstr(name, "Groups"))
		return NULL;
	return do_nothing;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
	if (*version > 5)
		*version = 5;
	return VK_SUCCESS;
}
