#include "probes/helper/gpu.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "probes/helper/helper.h"

#define BUFFER_MIN (32 << 20)
#define BUDGET_SHARE 3 /* The buffer takes at most 1/BUDGET_SHARE of the heap's budget. */
#define FAMILIES_MAX 16
#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

void gpu_give_up(const struct gpu *g, const char *message)
{
	g->put_error(message);
	_exit(fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void gpu_check(const struct gpu *g, VkResult result, const char *call)
{
	char message[128];

	if (result == VK_SUCCESS)
		return;
	snprintf(message, sizeof(message), "%s failed (VkResult %d)", call, result);
	gpu_give_up(g, message);
}

double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

void gpu_find(struct gpu *g, const char *device)
{
	g->physical = vulkan_find(device);
	if (!g->physical)
		gpu_give_up(g, "Vulkan does not list the device");
	if (!VK(vkCreateDevice) || !VK(vkCmdDispatch))
		gpu_give_up(g, "the driver does not support compute shaders");
	g->barrier = VK(vkCmdPipelineBarrier);
	g->dispatch = VK(vkCmdDispatch);
}

/* Returns a compute queue family. Like ggml, prefers one without graphics support. */
static uint32_t compute_family(const struct gpu *g)
{
	VkQueueFamilyProperties families[FAMILIES_MAX] = { 0 };
	uint32_t count = FAMILIES_MAX, best = FAMILIES_MAX;

	if (VK(vkGetPhysicalDeviceQueueFamilyProperties))
		VK(vkGetPhysicalDeviceQueueFamilyProperties)(g->physical, &count, families);
	for (uint32_t i = 0; i < count; i++)
		if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) &&
		    (best == FAMILIES_MAX || (families[best].queueFlags & VK_QUEUE_GRAPHICS_BIT)))
			best = i;
	if (best == FAMILIES_MAX)
		gpu_give_up(g, "the device has no compute queue");
	return best;
}

void gpu_open(struct gpu *g, const void *features, const char *extension)
{
	uint32_t family = compute_family(g);
	const float priority = 0.5F;
	VkCommandPool pool;

	CHECK(g, vkCreateDevice, g->physical,
	      INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features,
		   .enabledExtensionCount = extension != NULL,
		   .ppEnabledExtensionNames = &extension, .queueCreateInfoCount = 1,
		   .pQueueCreateInfos = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
					     .queueFamilyIndex = family, .queueCount = 1,
					     .pQueuePriorities = &priority)),
	      NULL, &g->device);
	VK(vkGetDeviceQueue)(g->device, family, 0, &g->queue);
	CHECK(g, vkCreateCommandPool, g->device,
	      INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
		   .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
		   .queueFamilyIndex = family),
	      NULL, &pool);
	CHECK(g, vkAllocateCommandBuffers, g->device,
	      INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
		   .commandBufferCount = 1),
	      &g->commands);
	CHECK(g, vkCreateFence, g->device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO, .flags = 0),
	      NULL, &g->fence);
}

/*
 * Returns the first allowed memory type that has the wanted properties, since drivers list the
 * fastest first. For host memory, prefers a cached type, because uncached memory is very slow to
 * read.
 */
static uint32_t memory_type(const struct gpu *g, uint32_t allowed, VkMemoryPropertyFlags wanted,
			    uint32_t *ret_heap)
{
	const VkMemoryPropertyFlags attempts[] = {
		wanted == HOST_MEMORY ? wanted | VK_MEMORY_PROPERTY_HOST_CACHED_BIT : wanted, wanted
	};
	VkPhysicalDeviceMemoryProperties memory;

	VK(vkGetPhysicalDeviceMemoryProperties)(g->physical, &memory);
	for (size_t attempt = 0; attempt < ARRAY_SIZE(attempts); attempt++)
		for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
			if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags &
						   attempts[attempt]) == attempts[attempt]) {
				*ret_heap = memory.memoryTypes[i].heapIndex;
				return i;
			}
	gpu_give_up(g, "the device has no suitable memory type");
}

/* Creates a buffer in device memory or, if `ret_data` is given, a mapped buffer in host memory. */
static VkBuffer make_buffer(const struct gpu *g, VkDeviceSize size, void **ret_data)
{
	VkMemoryPropertyFlags wanted = ret_data ? HOST_MEMORY : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
	VkMemoryRequirements needs;
	VkDeviceMemory memory;
	VkBuffer buffer;
	uint32_t heap;

	CHECK(g, vkCreateBuffer, g->device,
	      INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
		   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
			    VK_BUFFER_USAGE_TRANSFER_DST_BIT),
	      NULL, &buffer);
	VK(vkGetBufferMemoryRequirements)(g->device, buffer, &needs);
	CHECK(g, vkAllocateMemory, g->device,
	      INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
		   .memoryTypeIndex = memory_type(g, needs.memoryTypeBits, wanted, &heap)),
	      NULL, &memory);
	CHECK(g, vkBindBufferMemory, g->device, buffer, memory, 0);
	if (ret_data)
		CHECK(g, vkMapMemory, g->device, memory, 0, VK_WHOLE_SIZE, 0, ret_data);
	return buffer;
}

VkBuffer gpu_staging_buffer(const struct gpu *g, VkDeviceSize size, void **ret_data)
{
	return make_buffer(g, size, ret_data);
}

static VkDeviceSize buffer_size(const struct gpu *g, VkDeviceSize size, VkDeviceSize group_bytes)
{
	VkPhysicalDeviceProperties properties;
	uint32_t heap;

	memory_type(g, UINT32_MAX, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &heap);
	VK(vkGetPhysicalDeviceProperties)(g->physical, &properties);

	const VkDeviceSize limits[] = {
		vulkan_heap_budget(g->physical, heap) / BUDGET_SHARE,
		properties.limits.maxStorageBufferRange,
		(VkDeviceSize)properties.limits.maxComputeWorkGroupCount[0] * group_bytes
	};
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		size = limits[i] < size ? limits[i] : size;
	if (size < BUFFER_MIN)
		gpu_give_up(g, "the device has too little free memory");
	return size / group_bytes * group_bytes;
}

static void make_descriptor_set(struct gpu *g)
{
	const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
	const VkDescriptorSetLayoutBinding bindings[] = {
		{ 0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT },
		{ 1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT }
	};
	const VkDescriptorBufferInfo buffers[] = { { g->source, 0, VK_WHOLE_SIZE },
						   { g->sink, 0, VK_WHOLE_SIZE } };
	VkDescriptorSetLayout layout;
	VkDescriptorPool pool;

	CHECK(g, vkCreateDescriptorSetLayout, g->device,
	      INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
		   .bindingCount = 2, .pBindings = bindings),
	      NULL, &layout);
	CHECK(g, vkCreatePipelineLayout, g->device,
	      INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
		   .pSetLayouts = &layout),
	      NULL, &g->layout);
	CHECK(g, vkCreateDescriptorPool, g->device,
	      INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
		   .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){ type, 2 }),
	      NULL, &pool);
	CHECK(g, vkAllocateDescriptorSets, g->device,
	      INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
		   .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &layout),
	      &g->set);
	for (uint32_t i = 0; i < 2; i++) {
		VK(vkUpdateDescriptorSets)
		(g->device, 1,
		 INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = g->set, .dstBinding = i,
		      .descriptorCount = 1, .descriptorType = type, .pBufferInfo = &buffers[i]),
		 0, NULL);
	}
}

void gpu_bind_buffers(struct gpu *g, VkDeviceSize source_max, VkDeviceSize group_bytes,
		      VkDeviceSize sink_bytes)
{
	g->size = buffer_size(g, source_max, group_bytes);
	g->source = make_buffer(g, g->size, NULL);
	g->sink = make_buffer(g, sink_bytes, NULL);
	make_descriptor_set(g);
}

VkPipeline gpu_pipeline(const struct gpu *g, const uint32_t *code, size_t size)
{
	VkShaderModule module;
	VkPipeline pipeline;

	CHECK(g, vkCreateShaderModule, g->device,
	      INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size,
		   .pCode = code),
	      NULL, &module);
	CHECK(g, vkCreateComputePipelines, g->device, VK_NULL_HANDLE, 1,
	      INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = g->layout,
		   .stage =
			   *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
				 .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module,
				 .pName = "main")),
	      NULL, &pipeline);
	return pipeline;
}

void gpu_begin(const struct gpu *g)
{
	CHECK(g, vkBeginCommandBuffer, g->commands,
	      INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0));
}

void gpu_use_pipeline(const struct gpu *g, VkPipeline pipeline)
{
	VK(vkCmdBindPipeline)(g->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
	VK(vkCmdBindDescriptorSets)
	(g->commands, VK_PIPELINE_BIND_POINT_COMPUTE, g->layout, 0, 1, &g->set, 0, NULL);
}

double gpu_submit(const struct gpu *g)
{
	PFN_vkQueueSubmit send = VK(vkQueueSubmit);
	PFN_vkWaitForFences await = VK(vkWaitForFences);

	CHECK(g, vkResetFences, g->device, 1, &g->fence);

	double start = now();
	gpu_check(g,
		  send(g->queue, 1,
		       INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
			    .pCommandBuffers = &g->commands),
		       g->fence),
		  "vkQueueSubmit");
	gpu_check(g, await(g->device, 1, &g->fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
	return now() - start;
}
