#include "rules/plan/forecast.h"

#include <math.h>

#include "lib/embedded.h"
#include "rules/plan/profile.h"

/* A model with fewer bytes per weight than this is quantized. Q8_0 has 1.06, and F16 has 2. */
#define QUANTIZED_BYTES_MAX 1.5

/* The seconds that each of the three limits adds to one frame of audio. */
struct costs {
	double bandwidth, latency, compute;
};

static double figure(const char *path)
{
	return j_real(embedded_json("rules/data/forecast.json"), path);
}

static double measured_or_usual(const json_t *measured, const char *key)
{
	return j_get(measured, key) ? j_real(measured, key) : figure(text("gpu.%s", key));
}

static struct costs on_device(const json_t *measured, const json_t *speed, const json_t *backend,
			      struct work work, double bandwidth)
{
	const json_t *stated = j_get(backend, "dispatches") ?: j_get(speed, "dispatches");
	double dispatches = stated ? j_real(stated, "") : figure("gpu.dispatches");
	/* The CPU records every dispatch again for each frame, so a slow CPU slows the GPU too. */
	double dispatch = measured_or_usual(measured, "record_seconds") +
			  measured_or_usual(measured, "dispatch_seconds");
	double submits = (double)max64(j_int(speed, "submits"), 1);
	bool quantized = work.bytes < QUANTIZED_BYTES_MAX * work.weights;

	return (struct costs){
		work.bytes / (bandwidth * figure("gpu.bandwidth_share")),
		work.layer_passes * dispatches * dispatch +
			submits * measured_or_usual(measured, "submit_seconds"),
		quantized ? work.weights * figure("gpu.unpack_seconds") : 0,
	};
}

/* A GGUF file mixes tensor types, so this returns the quantization that is nearest in size. */
static const json_t *nearest_quant(struct work work)
{
	const json_t *nearest = NULL;
	double least = HUGE_VAL;

	J_FOREACH(quant, j_get(embedded_json("rules/data/forecast.json"), "quants")) {
		double off = fabs(work.weights * j_real(quant, "bytes_per_weight") - work.bytes);

		if (off < least) {
			least = off;
			nearest = quant;
		}
	}
	return nearest;
}

/* A core does not unpack and multiply weights while it waits for memory, so the costs add up. */
static struct costs on_cpu(const json_t *measured, const json_t *speed, struct work work,
			   double bandwidth)
{
	double rate = j_real(measured, "multiply_adds_per_second");
	double multiply_adds =
		work.weights * j_real(nearest_quant(work), "cpu_multiply_adds") +
		work.layer_passes * figure("cpu.multiply_adds_per_pass") +
		(double)max64(j_int(speed, "codec_multiply_adds"), 0) / figure("cpu.codec_share");

	return (struct costs){ work.bytes / bandwidth,
			       work.layer_passes * figure("cpu.pass_seconds"),
			       rate > 0 ? multiply_adds / rate : 0 };
}

static const char *limit_of(struct costs c)
{
	if (c.bandwidth >= c.latency && c.bandwidth >= c.compute)
		return "bandwidth";
	return c.latency >= c.compute ? "latency" : "compute";
}

static struct forecast with_range(struct forecast f, double rtf, const char *kind)
{
	f.rtf = rtf * figure(text("%s.middle", kind));
	f.rtf_low = f.rtf * figure(text("%s.low", kind));
	f.rtf_high = f.rtf * figure(text("%s.high", kind));
	return f;
}

/* Piper's and Kokoro's weights are reused for many samples, so arithmetic is their only limit. */
static struct forecast onnx_on_cpu(const json_t *measured, struct work work)
{
	double rate = j_real(measured, "multiply_adds_per_second");
	double threads = (double)max64(j_int(measured, "threads"), 1);
	struct forecast f = { "measured", .limited_by = "compute", .doubt = j_str(measured, "low"),
			      .work = work };

	if (rate <= 0)
		return (struct forecast){ .work = work };
	return with_range(f, (work.parallel + work.serial * threads) / rate, "cpu");
}

struct forecast forecast_of(const json_t *census, const json_t *device, const json_t *profile,
			    const char *backend, struct work work, int64_t stated)
{
	const json_t *measured =
		device ? j_get(device, "measured") : j_get(census, "host.measured");
	const char *kind = !device ? "cpu" : j_is(device, "kind", "npu") ? "npu" : "gpu";
	struct forecast f = { "measured", .doubt = j_str(measured, "low"), .work = work };
	double bandwidth = j_real(measured, "read_bytes_per_second");

	if (work.parallel > 0)
		return device ? (struct forecast){ 0 } : onnx_on_cpu(measured, work);
	if (stated > 0) {
		f = (struct forecast){ "stated", .work = work };
		bandwidth = (double)stated;
	} else if (bandwidth <= 0) {
		f = (struct forecast){ "driver", .work = work };
		bandwidth = j_real(measured, "rated_bytes_per_second");
	}
	if (bandwidth <= 0 || work.frames_per_second <= 0)
		return (struct forecast){ .work = work };

	const json_t *speed = j_get(profile, "speed");
	struct costs c = device ? on_device(measured, speed, profile_backend(profile, backend),
					    work, bandwidth) :
				  on_cpu(measured, speed, work, bandwidth);

	f.limited_by = limit_of(c);
	return with_range(f, (c.bandwidth + c.latency + c.compute) * work.frames_per_second, kind);
}

json_t *forecast_json(const struct forecast *f)
{
	if (!f->source)
		return json_null();
	return json_pack(
		"{sf sf sf sI sI ss ss ss?}", "rtf", f->rtf, "rtf_low", f->rtf_low, "rtf_high",
		f->rtf_high, "bytes_per_frame",
		(json_int_t)(f->work.bytes < (double)NUMBER_MAX ? f->work.bytes :
								  (double)NUMBER_MAX),
		"layer_passes",
		(json_int_t)(f->work.layer_passes < INT32_MAX ? f->work.layer_passes : INT32_MAX),
		"limited_by", f->limited_by, "source", f->source, "typical_model", f->work.typical);
}

const char *forecast_text(const struct forecast *f)
{
	int digits = f->rtf < 10 ? 2 : 0;

	return text("%.*f (%.*f to %.*f)", digits, f->rtf, digits, f->rtf_low, digits, f->rtf_high);
}
