/* The one Vulkan instance of the helper. */
#pragma once

#include <stdbool.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#define NO_DEVICE 255
#define VK(name) ((PFN_##name)vulkan_address(#name))

PFN_vkVoidFunction vulkan_address(const char *name);

/*
 * Returns the first device that has one of `names`, or NULL. The names are separated by commas, and
 * each is a PCI address, a render node's "MAJOR:MINOR", or "cpu" for a software device.
 */
VkPhysicalDevice vulkan_find(const char *names);

/* The position of that device in the loader's list, or NO_DEVICE. */
int vulkan_index(const char *names);

bool vulkan_has_extension(VkPhysicalDevice device, const char *name);

/* What the driver would grant of a heap; its size where the driver does not say. */
VkDeviceSize vulkan_heap_budget(VkPhysicalDevice device, uint32_t heap);
