/* What the Vulkan loader offers. */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <inttypes.h>
#include <malloc.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include "probes/helper/helper.h"

#define DEVICES_MAX 256
#define EXTENSIONS_MAX 1024
#define MMAP_THRESHOLD (128 * 1024) /* glibc's initial value */
#define LOAD(name) ((PFN_##name)get_address(instance, #name))

static PFN_vkGetInstanceProcAddr get_address;
static VkInstance instance;
static bool found_gpu;

static void put_version(const char *key, uint32_t version)
{
	fprintf(out, ",\"%s\":\"%u.%u.%u\"", key, VK_API_VERSION_MAJOR(version),
		VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
}

struct extensions {
	uint32_t count;
	VkExtensionProperties list[EXTENSIONS_MAX];
};

static bool has(const struct extensions *extensions, const char *name)
{
	for (uint32_t i = 0; i < extensions->count; i++)
		if (strcmp(extensions->list[i].extensionName, name) == 0)
			return true;
	return false;
}

/* A structure may be chained only if the driver advertises it. Returns whether it was. */
static bool chain(void *head, void *structure, bool advertised)
{
	VkBaseOutStructure *first = head, *added = structure;

	if (advertised) {
		added->pNext = first->pNext;
		first->pNext = added;
	}
	return advertised;
}

static void put_heaps(VkPhysicalDevice device, const struct extensions *extensions)
{
	VkPhysicalDeviceMemoryProperties2 memory = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2
	};
	VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT
	};
	bool has_budget = chain(&memory, &budget, has(extensions, "VK_EXT_memory_budget"));

	LOAD(vkGetPhysicalDeviceMemoryProperties2)(device, &memory);
	fputs(",\"heaps\":[", out);
	for (uint32_t i = 0; i < memory.memoryProperties.memoryHeapCount && i < VK_MAX_MEMORY_HEAPS;
	     i++) {
		const VkMemoryHeap *heap = &memory.memoryProperties.memoryHeaps[i];

		fprintf(out, "%s{\"device_local\":%s", i ? "," : "",
			heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT ? "true" : "false");
		put_size("size_bytes", true, heap->size);
		put_size("budget_bytes", has_budget, budget.heapBudget[i]);
		fputc('}', out);
	}
	fputc(']', out);
}

static void put_device(VkPhysicalDevice device)
{
	static const char *const types[] = { "other", "integrated", "discrete", "virtual", "cpu" };
	static struct extensions extensions;
	VkPhysicalDeviceProperties2 all = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2
	};
	VkPhysicalDeviceDriverProperties driver = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES
	};
	VkPhysicalDeviceMaintenance3Properties allocation = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES
	};
	VkPhysicalDeviceMaintenance4Properties buffer = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES
	};
	VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT
	};
	VkPhysicalDeviceDrmPropertiesEXT drm = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT
	};
	const VkPhysicalDeviceProperties *p = &all.properties;

	extensions.count = EXTENSIONS_MAX;
	if (LOAD(vkEnumerateDeviceExtensionProperties)(device, NULL, &extensions.count,
						       extensions.list) < 0)
		extensions.count = 0;
	LOAD(vkGetPhysicalDeviceProperties)(device, &all.properties);
	chain(&all, &driver,
	      p->apiVersion >= VK_API_VERSION_1_2 || has(&extensions, "VK_KHR_driver_properties"));
	chain(&all, &allocation, p->apiVersion >= VK_API_VERSION_1_1);
	chain(&all, &buffer,
	      p->apiVersion >= VK_API_VERSION_1_3 || has(&extensions, "VK_KHR_maintenance4"));
	chain(&all, &drm, has(&extensions, "VK_EXT_physical_device_drm"));
	bool has_pci = chain(&all, &pci, has(&extensions, "VK_EXT_pci_bus_info"));
	LOAD(vkGetPhysicalDeviceProperties2)(device, &all);

	uint64_t limit = allocation.maxMemoryAllocationSize;
	if (buffer.maxBufferSize > 0 && buffer.maxBufferSize < limit)
		limit = buffer.maxBufferSize;

	found_gpu |= p->deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
	fprintf(out, "{\"type\":\"%s\"",
		types[p->deviceType <= VK_PHYSICAL_DEVICE_TYPE_CPU ? p->deviceType : 0]);
	put_string("name", p->deviceName, sizeof(p->deviceName));
	put_string("driver", driver.driverName, sizeof(driver.driverName));
	put_string("driver_version", driver.driverInfo, sizeof(driver.driverInfo));
	put_version("api_version", p->apiVersion);
	put_size("max_allocation_bytes", limit > 0, limit);
	if (has_pci)
		fprintf(out, ",\"pci_address\":\"%04x:%02x:%02x.%x\"", pci.pciDomain, pci.pciBus,
			pci.pciDevice, pci.pciFunction);
	if (drm.hasRender)
		fprintf(out, ",\"render_major\":%" PRId64 ",\"render_minor\":%" PRId64,
			drm.renderMajor, drm.renderMinor);
	put_heaps(device, &extensions);
	fputc('}', out);
}

static void put_devices(void)
{
	static const VkApplicationInfo application = {
		.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
		.pApplicationName = "tts-preflight",
		.apiVersion = VK_API_VERSION_1_3,
	};
	static const VkInstanceCreateInfo create = {
		.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
		.pApplicationInfo = &application,
	};
	PFN_vkEnumerateInstanceVersion get_version = LOAD(vkEnumerateInstanceVersion);
	uint32_t version = VK_API_VERSION_1_0, count = DEVICES_MAX;
	VkPhysicalDevice devices[DEVICES_MAX];

	if (get_version)
		get_version(&version);
	put_version("loader_version", version);

	VkResult result = LOAD(vkCreateInstance)(&create, NULL, &instance);
	if (result != VK_SUCCESS) {
		fprintf(out, ",\"error\":\"%s (VkResult %d)\"",
			result == VK_ERROR_INCOMPATIBLE_DRIVER ? "does not load" : "does not start",
			result);
		return;
	}
	/* A driver that finds none of its hardware answers with an error. */
	if (LOAD(vkEnumeratePhysicalDevices)(instance, &count, devices) < 0)
		count = 0;
	fputs(",\"devices\":[", out);
	for (uint32_t i = 0; i < count; i++) {
		fputs(i ? "," : "", out);
		put_device(devices[i]);
	}
	fputc(']', out);
}

bool put_vulkan(void)
{
	/*
	 * Each call into the loader allocates and frees a table of nearly 1 MiB that it hardly
	 * uses. Left alone, glibc would raise the threshold after the first, and then clear every
	 * later one by hand instead of mapping fresh pages.
	 */
	mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);

	void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
	void *entry = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;

	memcpy(&get_address, &entry, sizeof(entry));
	fprintf(out, "{\"loader\":%s", entry ? "true" : "false");
	if (entry)
		put_devices();
	else
		put_string("loader_error", dlerror(), SIZE_MAX);
	fputc('}', out);
	return found_gpu;
}
