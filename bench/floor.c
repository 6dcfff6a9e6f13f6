/* Benchmark baseline: the minimum that a program must do to read the Vulkan memory heaps. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define DEVICES_MAX 64

int main(void)
{
	const VkApplicationInfo application = { .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
						.apiVersion = VK_API_VERSION_1_1 };
	const VkInstanceCreateInfo create = { .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
					      .pApplicationInfo = &application };
	VkPhysicalDevice devices[DEVICES_MAX];
	uint32_t count = DEVICES_MAX;
	VkInstance instance;

	if (vkCreateInstance(&create, NULL, &instance) != VK_SUCCESS ||
	    vkEnumeratePhysicalDevices(instance, &count, devices) < 0 || count == 0) {
		fputs("floor: no Vulkan device\n", stderr);
		return EXIT_FAILURE;
	}
	for (uint32_t i = 0; i < count; i++) {
		VkPhysicalDeviceMemoryProperties memory;

		vkGetPhysicalDeviceMemoryProperties(devices[i], &memory);
		for (uint32_t heap = 0; heap < memory.memoryHeapCount; heap++)
			printf("%" PRIu64 "\n", memory.memoryHeaps[heap].size);
	}
	return EXIT_SUCCESS;
}
