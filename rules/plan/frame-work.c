#include "rules/plan/frame-work.h"

#include "lib/embedded.h"
#include "rules/plan/need.h"

static double frame_rate(const json_t *profile, const json_t *model)
{
	const json_t *name = json_object_get(j_get(model, "metadata"), "general.name");

	J_FOREACH(rate, j_get(profile, "speed.rates"))
		if (in_globs(j_str(rate, "names"),
			     lower_case(text("%s %s", j_show(model, "name"), j_show(name, "")))))
			return j_real(rate, "frames_per_second");
	return j_real(profile, "speech.frames_per_second");
}

static double number(const json_t *model, const char *key)
{
	return j_real(json_object_get(j_get(model, "metadata"),
				      text("%s.%s", either(model_architecture(model), ""), key)),
		      "");
}

/* Returns the fraction of a tensor that is read. A mixture of experts reads only the active ones.
 */
static double share_read(const json_t *speed, const json_t *model, const char *part)
{
	double used = j_get(speed, "experts_used") ? j_real(speed, "experts_used") :
						     number(model, "expert_used_count");

	return contains(part, "_exps.") && used > 0 && number(model, "expert_count") > 0 ?
		       used / number(model, "expert_count") :
		       1;
}

static const json_t *stage_of(const json_t *speed, const json_t *model, const char *part)
{
	/* A model without an output layer reads its whole embedding table in place of one. */
	if (streq(part, "token_embd.weight") &&
	    !json_object_get(j_get(model, "parts"), "output.weight"))
		part = "output.weight";
	J_FOREACH(stage, j_get(speed, "stages"))
		if (in_globs(j_str(stage, "tensors"), part))
			return stage;
	return NULL;
}

static void add_tensors(struct work *work, const json_t *speed, const json_t *model)
{
	const char *name;
	json_t *part;

	json_object_foreach(j_get(model, "parts"), name, part) {
		const json_t *stage = stage_of(speed, model, name);
		double times = stage ? (double)max64(j_int(stage, "repeats"), 1) : 0;

		work->bytes += times * share_read(speed, model, name) * j_real(part, "bytes");
		work->weights += times * share_read(speed, model, name) * j_real(part, "weights");
		if (endswith(name, "#.attn_norm.weight"))
			work->layer_passes += times * j_real(part, "tensors");
	}
}

/* A Piper voice states its quality in its settings file, and by convention in its name too. */
static const char *voice_name(const json_t *model, const char *voice)
{
	const char *quality = json_string_value(
		json_object_get(j_get(model, "settings.values.audio"), "quality"));

	if (in_words("x_low low medium high", quality))
		return text("-%s", quality);
	return either(j_str(model, "name"), voice);
}

static struct work onnx_work(const json_t *profile, const json_t *models, const char *voice)
{
	const char *name = voice_name(json_array_get(models, 0), voice);

	J_FOREACH(row, j_get(embedded_json("rules/data/forecast.json"), "onnx_models"))
		if ((in_words(j_str(row, "engines"), j_str(profile, "name")) ||
		     in_words(j_str(row, "engines"), j_str(profile, "extends"))) &&
		    (!name || in_globs(j_str(row, "names"), name)))
			return (struct work){ .parallel = j_real(row, "parallel"),
					      .serial = j_real(row, "serial"),
					      .typical = json_array_size(models) > 0 ?
								 NULL :
								 j_str(row, "name") };
	return (struct work){ 0 };
}

static struct work ggml_work(const json_t *profile, const json_t *models)
{
	const json_t *speed = j_get(profile, "speed"), *typical = j_get(speed, "typical");
	const json_t *model = j_find(models, "role", j_str(speed, "role"));
	struct work work = { frame_rate(profile, model) };

	if (!model && typical)
		work = (struct work){ j_real(typical, "frames_per_second"),
				      j_real(typical, "bytes"), j_real(typical, "weights"),
				      j_real(typical, "layer_passes"),
				      .typical = j_str(typical, "name") };
	else if (j_get(speed, "layer_passes") && !j_get(model, "parts"))
		work = (struct work){ work.frames_per_second, j_real(model, "weight_bytes"), 0,
				      j_real(speed, "layer_passes") };
	else
		add_tensors(&work, speed, model);
	/* If no tensor name matched, the file is not the model that the profile describes. */
	return work.frames_per_second > 0 && work.bytes > 0 && work.layer_passes > 0 &&
			       !j_get(model, "error") ?
		       work :
		       (struct work){ 0 };
}

struct work work_of(const json_t *profile, const json_t *models, const char *voice)
{
	return j_get(profile, "speed") ? ggml_work(profile, models) :
					 onnx_work(profile, models, voice);
}
