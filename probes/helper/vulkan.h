/* Access to the helper's single Vulkan instance. */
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

/* Like vulkan_find(), but returns the device's index in the loader's list, or NO_DEVICE. */
int vulkan_index(const char *names);

bool vulkan_has_extension(VkPhysicalDevice device, const char *name);

/* Returns the driver's memory budget for a heap, or the heap's size if it reports no budget. */
VkDeviceSize vulkan_heap_budget(VkPhysicalDevice device, uint32_t heap);
