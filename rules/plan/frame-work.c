#include "rules/plan/frame-work.h"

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

/* Of a mixture of experts, only the active ones are read. */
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
	/* With no output layer of its own, a model reads its whole embedding table as that. */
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

struct work work_of(const json_t *profile, const json_t *models)
{
	const json_t *speed = j_get(profile, "speed"), *typical = j_get(speed, "typical");
	const json_t *model = j_find(models, "role", j_str(speed, "role"));
	struct work work = { frame_rate(profile, model) };

	if (!model && typical)
		work = (struct work){ j_real(typical, "frames_per_second"),
				      j_real(typical, "bytes"), j_real(typical, "weights"),
				      j_real(typical, "layer_passes"), j_str(typical, "name") };
	else if (j_get(speed, "layer_passes") && !j_get(model, "parts"))
		work = (struct work){ work.frames_per_second, j_real(model, "weight_bytes"), 0,
				      j_real(speed, "layer_passes") };
	else
		add_tensors(&work, speed, model);
	/* A file with other names for its tensors is not the model that the profile describes. */
	return work.frames_per_second > 0 && work.bytes > 0 && work.layer_passes > 0 &&
			       !j_get(model, "error") ?
		       work :
		       (struct work){ 0 };
}
