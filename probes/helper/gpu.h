/* A Vulkan device with one queue, one command buffer, and the two buffers that all shaders bind. */
#pragma once

#include "probes/helper/vulkan.h"

#define CHECK(gpu, name, ...) gpu_check(gpu, VK(name)(__VA_ARGS__), #name)
#define INFO(type, name, ...)                                  \
	&(type)                                                \
	{                                                      \
		.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__ \
	}

/* The build compiles NAME.comp into these two symbols. */
#define DECLARE_SHADER(name)                   \
	extern const uint32_t name##_shader[]; \
	extern const size_t name##_shader_size

struct gpu {
	/* Callback, set by the caller, that reports a fatal error. */
	void (*put_error)(const char *message);

	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue;
	VkCommandBuffer commands;
	VkFence fence;
	VkBuffer source, sink; /* Bindings 0 and 1. */
	VkDeviceSize size;     /* The size of `source`. */
	VkPipelineLayout layout;
	VkDescriptorSet set;
	/* Looked up only once, because command recording is timed. */
	PFN_vkCmdPipelineBarrier barrier;
	PFN_vkCmdDispatch dispatch;
};

/* Any failure in the functions below is reported through `put_error`, and ends the process. */
_Noreturn void gpu_give_up(const struct gpu *g, const char *message);
void gpu_check(const struct gpu *g, VkResult result, const char *call);

/* Finds the physical device. `device` is a list of names, as for vulkan_find(). */
void gpu_find(struct gpu *g, const char *device);

/*
 * Creates the logical device. `features` is a chain of feature structures to enable. Both
 * `features` and `extension` may be NULL.
 */
void gpu_open(struct gpu *g, const void *features, const char *extension);

/*
 * Creates the source and sink buffers in device memory. The source's size is at most `source_max`
 * and at most a third of the free memory, rounded down to a multiple of `group_bytes`, the amount
 * that one workgroup handles.
 */
void gpu_bind_buffers(struct gpu *g, VkDeviceSize source_max, VkDeviceSize group_bytes,
		      VkDeviceSize sink_bytes);

/* Creates a buffer in host memory, and maps it. */
VkBuffer gpu_staging_buffer(const struct gpu *g, VkDeviceSize size, void **ret_data);

VkPipeline gpu_pipeline(const struct gpu *g, const uint32_t *code, size_t size);

/* Resets the command buffer and starts recording. */
void gpu_begin(const struct gpu *g);
void gpu_use_pipeline(const struct gpu *g, VkPipeline pipeline);

/* Submits the finished command buffer, waits for it, and returns the seconds that this took. */
double gpu_submit(const struct gpu *g);

double now(void);
