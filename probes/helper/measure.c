/* How fast a GPU reads its memory, follows one dispatch with the next, and answers a submission. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "probes/helper/helper.h"
#include "probes/helper/vulkan.h"

#define GROUP_BYTES (256UL * 16 * 16) /* As in read.comp. */
#define SINK_BYTES 4096
#define BUFFER_MIN (32 << 20)
#define BUDGET_SHARE 3 /* The buffer takes no more than one part in so many. */
#define FAMILIES_MAX 16
#define CHAIN 500
#define ROUNDS_MIN 3
#define ROUNDS_MAX 201
#define PASSES_MAX 256
/* No submission is long enough to stall a desktop or a neighbor's token. */
#define ROUND_SECONDS 0.02
#define WARM_SECONDS 0.06
#define READ_SECONDS 0.2
#define LATENCY_SECONDS 0.03

#define CHECK(name, ...) check(VK(name)(__VA_ARGS__), #name)
#define INFO(type, name, ...)                                  \
	&(type)                                                \
	{                                                      \
		.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__ \
	}

/* The build makes these of the shaders. */
extern const uint32_t read_shader[], step_shader[];
extern const size_t read_shader_size, step_shader_size;

struct gpu {
	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue;
	VkCommandBuffer commands;
	VkFence fence;
	VkBuffer source, sink;
	VkDeviceSize size;
	VkPipelineLayout layout;
	VkDescriptorSet set;
	VkPipeline read, step;
	/* Recording is timed, so these are looked up only once. */
	PFN_vkCmdPipelineBarrier barrier;
	PFN_vkCmdDispatch dispatch;
};

struct timing {
	double best, median;
};

static _Noreturn void give_up(const char *what, int result)
{
	char message[128];

	snprintf(message, sizeof(message), result ? "%s failed (VkResult %d)" : "%s", what, result);
	fputs("{\"error\":", out);
	put_text(message, sizeof(message));
	fputs("}\n", out);
	_exit(fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void check(VkResult result, const char *call)
{
	if (result != VK_SUCCESS)
		give_up(call, result);
}

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* As ggml does, this prefers a queue that draws nothing. */
static uint32_t compute_family(VkPhysicalDevice physical)
{
	VkQueueFamilyProperties families[FAMILIES_MAX] = { 0 };
	uint32_t count = FAMILIES_MAX, best = FAMILIES_MAX;

	if (VK(vkGetPhysicalDeviceQueueFamilyProperties))
		VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &count, families);
	for (uint32_t i = 0; i < count; i++)
		if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) &&
		    (best == FAMILIES_MAX || (families[best].queueFlags & VK_QUEUE_GRAPHICS_BIT)))
			best = i;
	if (best == FAMILIES_MAX)
		give_up("it has no compute queue", 0);
	return best;
}

static void open_device(struct gpu *g)
{
	uint32_t family = compute_family(g->physical);
	const float priority = 0.5F;
	VkCommandPool pool;

	CHECK(vkCreateDevice, g->physical,
	      INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
		   .pQueueCreateInfos = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
					     .queueFamilyIndex = family, .queueCount = 1,
					     .pQueuePriorities = &priority)),
	      NULL, &g->device);
	VK(vkGetDeviceQueue)(g->device, family, 0, &g->queue);
	CHECK(vkCreateCommandPool, g->device,
	      INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
		   .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
		   .queueFamilyIndex = family),
	      NULL, &pool);
	CHECK(vkAllocateCommandBuffers, g->device,
	      INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
		   .commandBufferCount = 1),
	      &g->commands);
	CHECK(vkCreateFence, g->device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO, .flags = 0),
	      NULL, &g->fence);
}

/* Drivers list the fastest type of memory first. */
static uint32_t local_type(VkPhysicalDevice physical, uint32_t allowed, uint32_t *ret_heap)
{
	VkPhysicalDeviceMemoryProperties memory;

	VK(vkGetPhysicalDeviceMemoryProperties)(physical, &memory);
	for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
		if ((allowed >> i & 1) &&
		    (memory.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)) {
			*ret_heap = memory.memoryTypes[i].heapIndex;
			return i;
		}
	give_up("it has no memory of its own", 0);
}

static VkBuffer make_buffer(const struct gpu *g, VkDeviceSize size)
{
	VkMemoryRequirements needs;
	VkDeviceMemory memory;
	VkBuffer buffer;
	uint32_t heap;

	CHECK(vkCreateBuffer, g->device,
	      INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
		   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT),
	      NULL, &buffer);
	VK(vkGetBufferMemoryRequirements)(g->device, buffer, &needs);
	CHECK(vkAllocateMemory, g->device,
	      INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
		   .memoryTypeIndex = local_type(g->physical, needs.memoryTypeBits, &heap)),
	      NULL, &memory);
	CHECK(vkBindBufferMemory, g->device, buffer, memory, 0);
	return buffer;
}

static VkDeviceSize buffer_size(const struct gpu *g, VkDeviceSize size)
{
	VkPhysicalDeviceProperties properties;
	uint32_t heap;

	local_type(g->physical, UINT32_MAX, &heap);
	VK(vkGetPhysicalDeviceProperties)(g->physical, &properties);

	const VkDeviceSize limits[] = {
		vulkan_heap_budget(g->physical, heap) / BUDGET_SHARE,
		properties.limits.maxStorageBufferRange,
		(VkDeviceSize)properties.limits.maxComputeWorkGroupCount[0] * GROUP_BYTES
	};
	for (size_t i = 0; i < sizeof(limits) / sizeof(*limits); i++)
		size = limits[i] < size ? limits[i] : size;
	if (size < BUFFER_MIN)
		give_up("too little of its memory is free", 0);
	return size / GROUP_BYTES * GROUP_BYTES;
}

static void bind_buffers(struct gpu *g)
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

	CHECK(vkCreateDescriptorSetLayout, g->device,
	      INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
		   .bindingCount = 2, .pBindings = bindings),
	      NULL, &layout);
	CHECK(vkCreatePipelineLayout, g->device,
	      INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
		   .pSetLayouts = &layout),
	      NULL, &g->layout);
	CHECK(vkCreateDescriptorPool, g->device,
	      INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
		   .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){ type, 2 }),
	      NULL, &pool);
	CHECK(vkAllocateDescriptorSets, g->device,
	      INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
		   .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &layout),
	      &g->set);
	for (uint32_t i = 0; i < 2; i++)
		VK(vkUpdateDescriptorSets)
	(g->device, 1,
	 INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = g->set, .dstBinding = i,
	      .descriptorCount = 1, .descriptorType = type, .pBufferInfo = &buffers[i]),
	 0, NULL);
}

static VkPipeline make_pipeline(const struct gpu *g, const uint32_t *code, size_t size)
{
	VkShaderModule module;
	VkPipeline pipeline;

	CHECK(vkCreateShaderModule, g->device,
	      INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size,
		   .pCode = code),
	      NULL, &module);
	CHECK(vkCreateComputePipelines, g->device, VK_NULL_HANDLE, 1,
	      INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = g->layout,
		   .stage =
			   *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
				 .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module,
				 .pName = "main")),
	      NULL, &pipeline);
	return pipeline;
}

static void barrier(const struct gpu *g, VkPipelineStageFlags after, VkAccessFlags written)
{
	g->barrier(g->commands, after, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
		   INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = written,
			.dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT),
		   0, NULL, 0, NULL);
}

static void begin(const struct gpu *g)
{
	CHECK(vkBeginCommandBuffer, g->commands,
	      INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0));
}

/* Each dispatch waits for the one before it, so that no pass finds another's data in a cache. */
static void record(const struct gpu *g, VkPipeline pipeline, uint32_t groups, int count)
{
	begin(g);
	VK(vkCmdBindPipeline)(g->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
	VK(vkCmdBindDescriptorSets)
	(g->commands, VK_PIPELINE_BIND_POINT_COMPUTE, g->layout, 0, 1, &g->set, 0, NULL);
	for (int i = 0; i < count; i++) {
		if (i > 0)
			barrier(g, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
				VK_ACCESS_SHADER_WRITE_BIT);
		g->dispatch(g->commands, groups, 1, 1);
	}
	CHECK(vkEndCommandBuffer, g->commands);
}

static double submit(const struct gpu *g)
{
	PFN_vkQueueSubmit send = VK(vkQueueSubmit);
	PFN_vkWaitForFences await = VK(vkWaitForFences);

	CHECK(vkResetFences, g->device, 1, &g->fence);

	double start = now();
	check(send(g->queue, 1,
		   INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
			.pCommandBuffers = &g->commands),
		   g->fence),
	      "vkQueueSubmit");
	check(await(g->device, 1, &g->fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
	return now() - start;
}

static double record_chain(const struct gpu *g)
{
	double start = now();

	record(g, g->step, 1, CHAIN + 1);
	return now() - start;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static struct timing repeat(const struct gpu *g, double (*timed)(const struct gpu *),
			    double seconds)
{
	double rounds[ROUNDS_MAX], end = now() + seconds;
	size_t n = 0;

	while (n < ROUNDS_MIN || (n < ROUNDS_MAX && now() < end))
		rounds[n++] = timed(g);
	qsort(rounds, n, sizeof(*rounds), ascending);
	return (struct timing){ rounds[0], rounds[n / 2] };
}

static void fill(const struct gpu *g)
{
	begin(g);
	VK(vkCmdFillBuffer)(g->commands, g->source, 0, VK_WHOLE_SIZE, 0x9e3779b9);
	VK(vkCmdFillBuffer)(g->commands, g->sink, 0, VK_WHOLE_SIZE, 0);
	barrier(g, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
	CHECK(vkEndCommandBuffer, g->commands);
	submit(g);
}

static void put_figures(const struct gpu *g)
{
	uint32_t groups = (uint32_t)(g->size / GROUP_BYTES);

	/* An idle GPU needs a moment to raise its clocks. */
	record(g, g->read, groups, 1);

	double fitting = ROUND_SECONDS / repeat(g, submit, WARM_SECONDS).best;
	int passes = fitting < 1 ? 1 : fitting > PASSES_MAX ? PASSES_MAX : (int)fitting;

	record(g, g->read, groups, passes);
	struct timing reading = repeat(g, submit, READ_SECONDS);
	struct timing recording = repeat(g, record_chain, LATENCY_SECONDS);
	struct timing chain = repeat(g, submit, LATENCY_SECONDS);
	record(g, g->step, 1, 1);
	struct timing one = repeat(g, submit, LATENCY_SECONDS);

	fprintf(out,
		"{\"read_bytes_per_second\":%.0f,\"dispatch_seconds\":%.9f,\"record_seconds\":%.10f,\"submit_seconds\":%.9f,\"steadiness\":%.3f",
		(double)g->size * passes / reading.median,
		(chain.median > one.median ? chain.median - one.median : chain.median) / CHAIN,
		recording.median / CHAIN, one.median, reading.best / reading.median);
	put_size("buffer_bytes", true, g->size);
	fputs("}\n", out);
}

void put_measurement(const char *device, uint64_t buffer_max)
{
	struct gpu g = { vulkan_find(device) };

	if (!g.physical)
		give_up("Vulkan does not offer it", 0);
	if (!VK(vkCreateDevice) || !VK(vkCmdDispatch))
		give_up("its driver cannot compute", 0);
	g.barrier = VK(vkCmdPipelineBarrier);
	g.dispatch = VK(vkCmdDispatch);
	open_device(&g);
	g.size = buffer_size(&g, buffer_max);
	g.source = make_buffer(&g, g.size);
	g.sink = make_buffer(&g, SINK_BYTES);
	bind_buffers(&g);
	g.read = make_pipeline(&g, read_shader, read_shader_size);
	g.step = make_pipeline(&g, step_shader, step_shader_size);
	fill(&g);
	put_figures(&g);
}
