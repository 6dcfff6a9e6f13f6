/* Measures a GPU's memory read bandwidth, time per dispatch, and submission latency. */
#include <stdlib.h>

#include "probes/helper/gpu.h"
#include "probes/helper/helper.h"

#define GROUP_BYTES (256UL * 16 * 16) /* Bytes per workgroup; must match read.comp. */
#define SINK_BYTES 4096
#define CHAIN 500
#define ROUNDS_MIN 3
#define ROUNDS_MAX 201
#define PASSES_MAX 256
/* Target length of one submission: too short to stall a desktop or an LLM on the same GPU. */
#define ROUND_SECONDS 0.02
#define WARM_SECONDS 0.06
#define READ_SECONDS 0.2
#define LATENCY_SECONDS 0.03

DECLARE_SHADER(read);
DECLARE_SHADER(step);

static VkPipeline read_pipeline, step_pipeline;

struct timing {
	double best, median;
};

static void barrier(const struct gpu *g, VkPipelineStageFlags after, VkAccessFlags written)
{
	g->barrier(g->commands, after, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
		   INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = written,
			.dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT),
		   0, NULL, 0, NULL);
}

/*
 * Records `count` dispatches. Each waits for the previous one, so that no pass finds another's data
 * in a cache.
 */
static void record(const struct gpu *g, VkPipeline pipeline, uint32_t groups, int count)
{
	gpu_begin(g);
	gpu_use_pipeline(g, pipeline);
	for (int i = 0; i < count; i++) {
		if (i > 0)
			barrier(g, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
				VK_ACCESS_SHADER_WRITE_BIT);
		g->dispatch(g->commands, groups, 1, 1);
	}
	CHECK(g, vkEndCommandBuffer, g->commands);
}

static double record_chain(const struct gpu *g)
{
	double start = now();

	record(g, step_pipeline, 1, CHAIN + 1);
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
	gpu_begin(g);
	VK(vkCmdFillBuffer)(g->commands, g->source, 0, VK_WHOLE_SIZE, 0x9e3779b9);
	VK(vkCmdFillBuffer)(g->commands, g->sink, 0, VK_WHOLE_SIZE, 0);
	barrier(g, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
	CHECK(g, vkEndCommandBuffer, g->commands);
	gpu_submit(g);
}

static void put_figures(const struct gpu *g)
{
	uint32_t groups = (uint32_t)(g->size / GROUP_BYTES);

	/* Warm up first, because an idle GPU needs a moment to raise its clocks. */
	record(g, read_pipeline, groups, 1);

	double fitting = ROUND_SECONDS / repeat(g, gpu_submit, WARM_SECONDS).best;
	int passes = fitting < 1 ? 1 : fitting > PASSES_MAX ? PASSES_MAX : (int)fitting;

	record(g, read_pipeline, groups, passes);
	struct timing reading = repeat(g, gpu_submit, READ_SECONDS);
	struct timing recording = repeat(g, record_chain, LATENCY_SECONDS);
	struct timing chain = repeat(g, gpu_submit, LATENCY_SECONDS);
	record(g, step_pipeline, 1, 1);
	struct timing one = repeat(g, gpu_submit, LATENCY_SECONDS);

	fprintf(out,
		"{\"read_bytes_per_second\":%.0f,\"dispatch_seconds\":%.9f,\"record_seconds\":%.10f,\"submit_seconds\":%.9f,\"steadiness\":%.3f",
		(double)g->size * passes / reading.median,
		(chain.median > one.median ? chain.median - one.median : chain.median) / CHAIN,
		recording.median / CHAIN, one.median, reading.best / reading.median);
	put_size("buffer_bytes", true, g->size);
	fputs("}\n", out);
}

static void put_error(const char *message)
{
	fputs("{\"error\":", out);
	put_text(message, SIZE_MAX);
	fputs("}\n", out);
}

void put_measurement(const char *device, uint64_t buffer_max)
{
	struct gpu g = { put_error };

	gpu_find(&g, device);
	gpu_open(&g, NULL, NULL);
	gpu_bind_buffers(&g, buffer_max, GROUP_BYTES, SINK_BYTES);
	read_pipeline = gpu_pipeline(&g, read_shader, read_shader_size);
	step_pipeline = gpu_pipeline(&g, step_shader, step_shader_size);
	fill(&g);
	put_figures(&g);
}
