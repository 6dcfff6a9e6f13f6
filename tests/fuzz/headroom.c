/* Checks that headroom never rises when free memory falls. The input supplies every value. */
#include "rules/plan/headroom.h"

#include "tests/fuzz/fuzz.h"

static const char skeleton[] =
	"{\"host\": {\"memory\": {}, \"ttm\": {}},"
	" \"device\": {\"memory\": {}, \"tenants\": [{\"cgroup\": \"/tts.service\"}],"
	"              \"vulkan\": [{\"heaps\": [{}, {\"device_local\": true}]}]},"
	" \"service\": {\"memory_limit\": {},"
	"               \"units\": [{\"name\": \"tts.service\", \"cgroup\": \"/tts.service\"}]}}";

struct figure {
	json_t *object;
	const char *key;
	int tighter; /* sign of a change that leaves less memory free; 0 if neither */
};

/* Returns a small multiple of a power of two, so that values are often equal or far apart. */
static int64_t take_figure(const unsigned char **input, const unsigned char *end)
{
	if (end - *input < 2)
		return UNKNOWN;
	*input += 2;
	return (*input)[-2] == 0xff ? UNKNOWN : (int64_t)(*input)[-2] << ((*input)[-1] % 50);
}

static int64_t headroom(const json_t *census, const char *backend)
{
	const json_t *device = streq(backend, "cpu") ? NULL : j_get(census, "device");
	struct placement place = { census, device, backend_by_name(backend),
				   j_get(census, "service") };

	return headroom_of(&place).bytes;
}

static void tighten(const json_t *census, const struct figure *figure, int64_t step)
{
	int64_t value = j_int(figure->object, figure->key);
	int64_t on_device = headroom(census, "vulkan"), on_cpu = headroom(census, "cpu");

	if (value < 0)
		return;
	j_set_int(figure->object, figure->key,
		  min64(max64(value + figure->tighter * step, 0), NUMBER_MAX));
	assert(headroom(census, "vulkan") <= on_device && headroom(census, "cpu") <= on_cpu);
	j_set_int(figure->object, figure->key, value);
}

static void fuzz(char *input, size_t size)
{
	json_auto_t *census = must(json_loads(skeleton, 0, NULL));
	json_t *device = j_get(census, "device"), *memory = j_get(device, "memory");
	json_t *heaps = j_get(json_array_get(j_get(device, "vulkan"), 0), "heaps");
	json_t *tenant = json_array_get(j_get(device, "tenants"), 0);
	json_t *unit = json_array_get(j_get(census, "service.units"), 0);
	const struct figure figures[] = {
		{ j_get(census, "host.memory"), "available_bytes", -1 },
		{ j_get(census, "host.memory"), "gpu_reclaim_bytes", -1 },
		{ j_get(census, "host.ttm"), "limit_bytes", -1 },
		{ memory, "gtt_total_bytes", -1 },
		{ memory, "gtt_used_bytes", +1 },
		{ memory, "vram_total_bytes", -1 },
		{ memory, "vram_used_bytes", +1 },
		{ json_array_get(heaps, 0), "budget_bytes", -1 },
		{ json_array_get(heaps, 1), "budget_bytes", -1 },
		{ j_get(census, "service.memory_limit"), "max_bytes", -1 },
		{ j_get(census, "service.memory_limit"), "used_bytes", +1 },
		{ unit, "memory_max_bytes", -1 },
		{ unit, "anon_bytes", 0 },
		{ tenant, "gtt_bytes", 0 },
		{ tenant, "vram_bytes", 0 },
		{ j_get(census, "host.memory"), "zfs_reclaim_bytes", -1 },
		{ json_array_get(heaps, 0), "size_bytes", 0 },
		{ json_array_get(heaps, 1), "size_bytes", 0 },
	};
	const unsigned char *next = (unsigned char *)input + (size > 0),
			    *end = next + size - (size > 0);
	int64_t step = max64(take_figure(&next, end), 1);

	j_set_bool(device, "integrated", *input & 1);
	j_set_str(device, "driver", *input & 2 ? "amdgpu" : "i915");
	FOREACH_ROW(figure, figures)
		j_set_int(figure->object, figure->key, take_figure(&next, end));
	FOREACH_ROW(figure, figures)
		tighten(census, figure, step);
}
