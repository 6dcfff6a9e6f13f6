/*
 * Runs small kernels whose answers are known, to catch a driver that computes wrongly. All inputs
 * are small integers, so every result is exact in whichever order the driver adds them up.
 */
#include <inttypes.h>

#include "probes/helper/gpu.h"
#include "probes/helper/helper.h"
#include "probes/helper/kernels/shape.h"

#define RUNS 4
#define INPUT_WORDS (VECTOR + WORDS)
#define WORD_BYTES sizeof(uint32_t)
#define LARGE_BYTES_MAX (64 << 20)
#define LARGE_GROUP_BYTES (WORD_BYTES * WORDS * PATTERN_WORDS)
#define STAGING_BYTES (4 << 20)
#define DOT_PRODUCT_EXTENSION "VK_KHR_shader_integer_dot_product"

DECLARE_SHADER(matvec_f32);
DECLARE_SHADER(storage_f16);
DECLARE_SHADER(matvec_f16);
DECLARE_SHADER(dot_int8);
DECLARE_SHADER(reduce_subgroup);
DECLARE_SHADER(reduce_shared);
DECLARE_SHADER(gather);
DECLARE_SHADER(write_pattern);
#define SHADER(name) name##_shader, &name##_shader_size

struct kernel {
	const char *name;
	const uint32_t *code;
	const size_t *code_size;
	uint32_t (*input)(uint32_t index);
	uint32_t (*expected)(uint32_t index);
	uint32_t groups, results;  /* Both are 0 for the kernel that fills the large buffer. */
	const VkBool32 *supported; /* NULL if every device supports it. */
};

/* Summary of one run's wrong results. Runs with equal digests had the same wrong results. */
struct mistakes {
	uint32_t count, digest;
};

static VkPhysicalDevice16BitStorageFeatures storage = {
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES
};
static VkPhysicalDeviceShaderFloat16Int8Features float16 = {
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, &storage
};
static VkPhysicalDeviceShaderIntegerDotProductFeatures dot_product = {
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES, &float16
};
static VkBool32 has_subgroup_arithmetic;

static VkBuffer staging;
static uint32_t *staged;

static uint32_t random_word(uint32_t index)
{
	uint32_t x = (index + 1) * PATTERN_STEP;

	x = (x ^ x >> 15) * 0x85ebca6bU;
	return x ^ x >> 13;
}

static int32_t random_within(uint32_t index, uint32_t limit)
{
	return (int32_t)(random_word(index) % (2 * limit + 1)) - (int32_t)limit;
}

static uint32_t float_bits(int32_t value)
{
	const union {
		float value;
		uint32_t bits;
	} number = { (float)value };

	return number.bits;
}

/* Matrix values need more bits than a 16-bit float has, so that reduced precision is detected. */
static int32_t float_value(uint32_t index)
{
	return random_within(index, index < VECTOR ? 8191 : 7);
}

static uint32_t float_input(uint32_t index)
{
	return float_bits(float_value(index));
}

static uint32_t float_product(uint32_t row)
{
	int32_t sum = 0;

	for (uint32_t i = 0; i < WORDS; i++)
		sum += float_value(row * WORDS + i) * float_value(VECTOR + i);
	return float_bits(sum);
}

static uint32_t row_sum(uint32_t row)
{
	int32_t sum = 0;

	for (uint32_t i = 0; i < WORDS; i++)
		sum += float_value(row * WORDS + i);
	return (uint32_t)sum;
}

/* Each word holds two 16-bit floats from -2 to 2, which keeps every partial sum exact. */
static uint32_t half_input(uint32_t index)
{
	static const uint32_t bits[] = { 0xc000, 0xbc00, 0, 0x3c00, 0x4000 };

	return bits[random_within(2 * index, 2) + 2] | bits[random_within(2 * index + 1, 2) + 2]
							       << 16;
}

static uint32_t half_product(uint32_t row)
{
	int32_t sum = 0;

	for (uint32_t i = 0; i < 2 * WORDS; i++)
		sum += random_within(2 * row * WORDS + i, 2) * random_within(2 * VECTOR + i, 2);
	return float_bits(sum);
}

static uint32_t byte_product(uint32_t row)
{
	int32_t sum = 0;

	for (uint32_t i = 0; i < WORDS; i++)
		for (int shift = 0; shift < 32; shift += 8)
			sum += (int8_t)(random_word(row * WORDS + i) >> shift) *
			       (int8_t)(random_word(VECTOR + i) >> shift);
	return (uint32_t)sum;
}

static uint32_t gathered(uint32_t index)
{
	return random_word(random_word(index) % VECTOR);
}

static uint32_t pattern(uint32_t index)
{
	return index * PATTERN_STEP + 1;
}

/*
 * Kernels for features that ggml does not require come last, so that a crash in one of them does
 * not hide the other results.
 */
static const struct kernel kernels[] = {
	{ "large-buffer", SHADER(write_pattern), random_word, pattern },
	{ "matvec-f32", SHADER(matvec_f32), float_input, float_product, 1, ROWS },
	{ "storage-f16", SHADER(storage_f16), half_input, half_product, 1, ROWS,
	  &storage.storageBuffer16BitAccess },
	{ "shared-memory", SHADER(reduce_shared), float_input, row_sum, ROWS, ROWS },
	{ "subgroup", SHADER(reduce_subgroup), float_input, row_sum, ROWS, ROWS,
	  &has_subgroup_arithmetic },
	{ "gather", SHADER(gather), random_word, gathered, ROWS, VECTOR },
	{ "matvec-f16", SHADER(matvec_f16), half_input, half_product, 1, ROWS,
	  &float16.shaderFloat16 },
	{ "dot-int8", SHADER(dot_int8), random_word, byte_product, 1, ROWS,
	  &dot_product.shaderIntegerDotProduct },
};

static void answer(const char *key, const char *value)
{
	begin_answer("compute", key);
	put_text(value, SIZE_MAX);
	end_answer();
}

static void put_error(const char *message)
{
	answer("error", message);
}

/* Opens the device with each feature that a kernel needs and that the driver offers. */
static void open_with_features(struct gpu *g)
{
	VkPhysicalDeviceSubgroupProperties subgroup = {
		VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES
	};
	VkPhysicalDeviceDriverProperties driver = {
		VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES, &subgroup
	};
	VkPhysicalDeviceProperties2 all = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
					    &driver };
	bool has_extension = vulkan_has_extension(g->physical, DOT_PRODUCT_EXTENSION);
	char name[sizeof(driver.driverName) + sizeof(driver.driverInfo) + 2];

	VK(vkGetPhysicalDeviceProperties)(g->physical, &all.properties);
	if (all.properties.apiVersion < VK_API_VERSION_1_2)
		gpu_give_up(g, "the driver does not support Vulkan 1.2");
	VK(vkGetPhysicalDeviceProperties2)(g->physical, &all);
	snprintf(name, sizeof(name), "%.*s %.*s", VK_MAX_DRIVER_NAME_SIZE, driver.driverName,
		 VK_MAX_DRIVER_INFO_SIZE, driver.driverInfo);
	answer("driver", name);
	has_subgroup_arithmetic =
		(subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
		(subgroup.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT);

	VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
					       has_extension ? (void *)&dot_product : &float16 };

	VK(vkGetPhysicalDeviceFeatures2)(g->physical, &features);
	gpu_open(g, features.pNext, has_extension ? DOT_PRODUCT_EXTENSION : NULL);
}

/* Makes all earlier writes visible to all later commands, and to the host. */
static void full_barrier(const struct gpu *g)
{
	g->barrier(g->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
		   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
		   INFO(VkMemoryBarrier, MEMORY_BARRIER,
			.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
			.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT |
					 VK_ACCESS_HOST_READ_BIT),
		   0, NULL, 0, NULL);
}

static void finish_commands(const struct gpu *g)
{
	full_barrier(g);
	CHECK(g, vkEndCommandBuffer, g->commands);
	gpu_submit(g);
}

static void copy(const struct gpu *g, VkBuffer from, VkBuffer to, uint32_t first, uint32_t words)
{
	const VkBufferCopy region = { first * WORD_BYTES, 0, words * WORD_BYTES };

	gpu_begin(g);
	VK(vkCmdCopyBuffer)(g->commands, from, to, 1, &region);
	finish_commands(g);
}

static struct mistakes read_back(const struct gpu *g, const struct kernel *kernel, VkBuffer output,
				 uint32_t results)
{
	const uint32_t slice = STAGING_BYTES / WORD_BYTES;
	struct mistakes found = { 0 };

	for (uint32_t first = 0; first < results; first += slice) {
		uint32_t words = results - first < slice ? results - first : slice;

		copy(g, output, staging, first, words);
		for (uint32_t i = 0; i < words; i++)
			if (staged[i] != kernel->expected(first + i)) {
				found.count++;
				found.digest = random_word(found.digest ^ staged[i]) + first + i;
			}
	}
	return found;
}

static void test_kernel(const struct gpu *g, const struct kernel *kernel)
{
	bool large = kernel->results == 0, varies = false;
	uint32_t results = large ? (uint32_t)(g->size / WORD_BYTES) : kernel->results;
	uint32_t groups = large ? (uint32_t)(g->size / LARGE_GROUP_BYTES) : kernel->groups;
	uint32_t wrong_runs = 0, most_wrong = 0, last_digest = 0;
	VkBuffer output = large ? g->source : g->sink;
	VkPipeline pipeline = gpu_pipeline(g, kernel->code, *kernel->code_size);

	for (uint32_t i = 0; i < INPUT_WORDS; i++)
		staged[i] = kernel->input(i);
	copy(g, staging, g->source, 0, INPUT_WORDS);
	for (int run = 0; run < RUNS; run++) {
		/* Clear the output, so that a run cannot pass with an earlier run's results. */
		gpu_begin(g);
		VK(vkCmdFillBuffer)(g->commands, output, 0, VK_WHOLE_SIZE, 0);
		full_barrier(g);
		gpu_use_pipeline(g, pipeline);
		g->dispatch(g->commands, groups, 1, 1);
		finish_commands(g);

		struct mistakes found = read_back(g, kernel, output, results);

		wrong_runs += found.count > 0;
		most_wrong = found.count > most_wrong ? found.count : most_wrong;
		varies |= run > 0 && found.digest != last_digest;
		last_digest = found.digest;
	}
	begin_answer("kernels", kernel->name);
	fprintf(out,
		"{\"runs\":%d,\"wrong_runs\":%" PRIu32 ",\"results\":%" PRIu32
		",\"wrong_results\":%" PRIu32 ",\"varies\":%s}",
		RUNS, wrong_runs, results, most_wrong, varies ? "true" : "false");
	end_answer();
}

void test_kernels(const char *device, uint64_t buffer_max)
{
	struct gpu g = { put_error };
	void *mapping;

	gpu_find(&g, device);
	open_with_features(&g);
	gpu_bind_buffers(&g, buffer_max < LARGE_BYTES_MAX ? buffer_max : LARGE_BYTES_MAX,
			 LARGE_GROUP_BYTES, WORD_BYTES * ROWS * WORDS);
	staging = gpu_staging_buffer(&g, STAGING_BYTES, &mapping);
	staged = mapping;
	for (const struct kernel *kernel = kernels; kernel < kernels + ARRAY_SIZE(kernels);
	     kernel++)
		if (!kernel->supported || *kernel->supported) {
			answer("unfinished", kernel->name);
			test_kernel(&g, kernel);
		}
	answer("unfinished", NULL);
}
