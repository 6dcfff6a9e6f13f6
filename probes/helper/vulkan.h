/* The one Vulkan instance of the helper. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#define VK(name) ((PFN_##name)vulkan_address(#name))

PFN_vkVoidFunction vulkan_address(const char *name);

/* Returns the device with that PCI address or render node's "MAJOR:MINOR", or the first "cpu"; else
 * NULL. */
VkPhysicalDevice vulkan_find(const char *wanted);

/* What the driver would grant of a heap; its size where the driver does not say. */
VkDeviceSize vulkan_heap_budget(VkPhysicalDevice device, uint32_t heap);
