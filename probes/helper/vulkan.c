/* Loads the Vulkan loader, and lists and describes its devices. */
#include "probes/helper/vulkan.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#include "probes/helper/helper.h"

#define DEVICES_MAX NO_DEVICE
#define EXTENSIONS_MAX 1024
#define MMAP_THRESHOLD (128 * 1024) /* glibc's initial value */

static PFN_vkGetInstanceProcAddr get_address;
static VkInstance instance;
static bool found_gpu;

PFN_vkVoidFunction vulkan_address(const char *name)
{
	return get_address(instance, name);
}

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

/*
 * Adds `structure` to the pNext chain of `head` if the driver advertises it, as Vulkan requires.
 * Returns `advertised`.
 */
static bool chain(void *head, void *structure, bool advertised)
{
	VkBaseOutStructure *first = head, *added = structure;

	if (advertised) {
		added->pNext = first->pNext;
		first->pNext = added;
	}
	return advertised;
}

static const struct extensions *extensions_of(VkPhysicalDevice device)
{
	static struct extensions extensions;

	extensions.count = EXTENSIONS_MAX;
	if (VK(vkEnumerateDeviceExtensionProperties)(device, NULL, &extensions.count,
						     extensions.list) < 0)
		extensions.count = 0;
	return &extensions;
}

bool vulkan_has_extension(VkPhysicalDevice device, const char *name)
{
	return has(extensions_of(device), name);
}

struct heaps {
	VkPhysicalDeviceMemoryProperties2 memory;
	VkPhysicalDeviceMemoryBudgetPropertiesEXT budget;
	bool has_budget;
};

static void read_heaps(struct heaps *h, VkPhysicalDevice device,
		       const struct extensions *extensions)
{
	*h = (struct heaps){ { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2 },
			     { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT } };
	h->has_budget = chain(&h->memory, &h->budget, has(extensions, "VK_EXT_memory_budget"));
	VK(vkGetPhysicalDeviceMemoryProperties2)(device, &h->memory);
}

VkDeviceSize vulkan_heap_budget(VkPhysicalDevice device, uint32_t heap)
{
	struct heaps h;

	read_heaps(&h, device, extensions_of(device));
	return h.has_budget ? h.budget.heapBudget[heap] :
			      h.memory.memoryProperties.memoryHeaps[heap].size;
}

static void put_heaps(VkPhysicalDevice device, const struct extensions *extensions)
{
	struct heaps h;

	read_heaps(&h, device, extensions);
	fputs(",\"heaps\":[", out);
	for (uint32_t i = 0;
	     i < h.memory.memoryProperties.memoryHeapCount && i < VK_MAX_MEMORY_HEAPS; i++) {
		const VkMemoryHeap *heap = &h.memory.memoryProperties.memoryHeaps[i];

		fprintf(out, "%s{\"device_local\":%s", i ? "," : "",
			heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT ? "true" : "false");
		put_size("size_bytes", true, heap->size);
		put_size("budget_bytes", h.has_budget, h.budget.heapBudget[i]);
		fputc('}', out);
	}
	fputc(']', out);
}

struct description {
	VkPhysicalDeviceProperties2 all;
	VkPhysicalDeviceDriverProperties driver;
	VkPhysicalDeviceMaintenance3Properties allocation;
	VkPhysicalDeviceMaintenance4Properties buffer;
	VkPhysicalDevicePCIBusInfoPropertiesEXT pci;
	VkPhysicalDeviceDrmPropertiesEXT drm;
	char address[40]; /* PCI address, or empty if the driver does not report one. */
};

static void describe(struct description *d, VkPhysicalDevice device,
		     const struct extensions *extensions)
{
	*d = (struct description){
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2 },
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES },
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES },
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES },
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT },
		{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT },
	};
	VK(vkGetPhysicalDeviceProperties)(device, &d->all.properties);

	uint32_t version = d->all.properties.apiVersion;
	chain(&d->all, &d->driver,
	      version >= VK_API_VERSION_1_2 || has(extensions, "VK_KHR_driver_properties"));
	chain(&d->all, &d->allocation, version >= VK_API_VERSION_1_1);
	chain(&d->all, &d->buffer,
	      version >= VK_API_VERSION_1_3 || has(extensions, "VK_KHR_maintenance4"));
	chain(&d->all, &d->drm, has(extensions, "VK_EXT_physical_device_drm"));

	bool has_pci = chain(&d->all, &d->pci, has(extensions, "VK_EXT_pci_bus_info"));
	VK(vkGetPhysicalDeviceProperties2)(device, &d->all);
	if (has_pci)
		snprintf(d->address, sizeof(d->address), "%04x:%02x:%02x.%x", d->pci.pciDomain,
			 d->pci.pciBus, d->pci.pciDevice, d->pci.pciFunction);
}

static void put_device(VkPhysicalDevice device)
{
	static const char *const types[] = { "other", "integrated", "discrete", "virtual", "cpu" };
	const struct extensions *extensions = extensions_of(device);
	struct description d;
	const VkPhysicalDeviceProperties *p = &d.all.properties;

	describe(&d, device, extensions);

	uint64_t limit = d.allocation.maxMemoryAllocationSize;
	if (d.buffer.maxBufferSize > 0 && d.buffer.maxBufferSize < limit)
		limit = d.buffer.maxBufferSize;

	found_gpu |= p->deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
	fprintf(out, "{\"type\":\"%s\"",
		types[p->deviceType <= VK_PHYSICAL_DEVICE_TYPE_CPU ? p->deviceType : 0]);
	put_string("name", p->deviceName, sizeof(p->deviceName));
	put_string("driver", d.driver.driverName, sizeof(d.driver.driverName));
	put_string("driver_version", d.driver.driverInfo, sizeof(d.driver.driverInfo));
	put_version("api_version", p->apiVersion);
	put_size("max_allocation_bytes", limit > 0, limit);
	if (*d.address)
		put_string("pci_address", d.address, sizeof(d.address));
	if (d.drm.hasRender)
		fprintf(out, ",\"render_major\":%" PRId64 ",\"render_minor\":%" PRId64,
			d.drm.renderMajor, d.drm.renderMinor);
	put_heaps(device, extensions);
	fputc('}', out);
}

static bool open_loader(void)
{
	/*
	 * Each call into the loader allocates and frees a table of nearly 1 MiB that it hardly
	 * uses. By default, glibc would raise the mmap threshold after the first call, and then
	 * zero each later table explicitly instead of mapping fresh pages.
	 */
	mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);

	void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
	void *entry = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;

	memcpy(&get_address, &entry, sizeof(entry));
	return entry;
}

static VkResult create_instance(void)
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

	return VK(vkCreateInstance)(&create, NULL, &instance);
}

/*
 * Returns the number of devices. An error counts as none, because a driver returns an error when it
 * finds no hardware.
 */
static uint32_t list_devices(VkPhysicalDevice devices[DEVICES_MAX])
{
	uint32_t count = DEVICES_MAX;

	return VK(vkEnumeratePhysicalDevices)(instance, &count, devices) < 0 ? 0 : count;
}

static bool is_named(VkPhysicalDevice device, const char *names)
{
	char list[256], numbers[48], *rest = list;
	struct description d;

	describe(&d, device, extensions_of(device));
	snprintf(list, sizeof(list), "%s", names);
	snprintf(numbers, sizeof(numbers), "%" PRId64 ":%" PRId64, d.drm.renderMajor,
		 d.drm.renderMinor);
	for (const char *name; (name = strsep(&rest, ","));)
		if ((*d.address && strcmp(name, d.address) == 0) ||
		    (d.drm.hasRender && strcmp(name, numbers) == 0) ||
		    (strcmp(name, "cpu") == 0 &&
		     d.all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU))
			return true;
	return false;
}

static int find_device(const char *names, VkPhysicalDevice *ret_device)
{
	VkPhysicalDevice devices[DEVICES_MAX];
	uint32_t count =
		open_loader() && create_instance() == VK_SUCCESS ? list_devices(devices) : 0;

	*ret_device = NULL;
	for (uint32_t i = 0; i < count; i++)
		if (is_named(devices[i], names)) {
			*ret_device = devices[i];
			return (int)i;
		}
	return NO_DEVICE;
}

VkPhysicalDevice vulkan_find(const char *names)
{
	VkPhysicalDevice device;

	find_device(names, &device);
	return device;
}

int vulkan_index(const char *names)
{
	VkPhysicalDevice unused;

	return find_device(names, &unused);
}

static void put_devices(void)
{
	PFN_vkEnumerateInstanceVersion get_version = VK(vkEnumerateInstanceVersion);
	uint32_t version = VK_API_VERSION_1_0;
	VkPhysicalDevice devices[DEVICES_MAX];

	if (get_version)
		get_version(&version);
	put_version("loader_version", version);

	VkResult result = create_instance();
	if (result != VK_SUCCESS) {
		fprintf(out, ",\"error\":\"%s (VkResult %d)\"",
			result == VK_ERROR_INCOMPATIBLE_DRIVER ? "does not load" : "does not start",
			result);
		return;
	}
	fputs(",\"devices\":[", out);
	for (uint32_t i = 0, count = list_devices(devices); i < count; i++) {
		fputs(i ? "," : "", out);
		put_device(devices[i]);
	}
	fputc(']', out);
}

bool put_vulkan(void)
{
	bool loaded = open_loader();

	fprintf(out, "{\"loader\":%s", loaded ? "true" : "false");
	if (loaded)
		put_devices();
	else
		put_string("loader_error", dlerror(), SIZE_MAX);
	fputc('}', out);
	return found_gpu;
}
