/* Checks whether the engine is forecast to generate speech faster than real time. */
#include "lib/embedded.h"
#include "rules/judge.h"

#define GAIN_WORTH_NAMING 0.85

static struct forecast with_quant(const struct plan *plan, const json_t *quant)
{
	struct work work = plan->forecast.work;
	double bytes = work.weights * j_real(quant, "bytes_per_weight");

	work.bytes = bytes > 0 && bytes < work.bytes ? bytes : work.bytes;
	return forecast_of(plan->host.census, plan->device, plan->profile, plan_backend(plan), work,
			   plan->request->bandwidth);
}

/*
 * Describes the largest quantization that would reach real time, and sets `ret_fixes` if one is
 * needed and exists. Otherwise describes what the smallest one would gain. Returns NULL if there is
 * nothing to say.
 */
static const char *describe_quants(const struct plan *plan, bool *ret_fixes)
{
	struct forecast smaller = plan->forecast;
	const char *name = NULL;

	*ret_fixes = false;
	if (plan->forecast.work.bytes <= 0)
		return NULL;
	J_FOREACH(quant, j_get(embedded_json("rules/data/forecast.json"), "quants")) {
		smaller = with_quant(plan, quant);
		name = j_str(quant, "name");
		*ret_fixes = plan->forecast.rtf > 1 && smaller.rtf <= 1;
		if (*ret_fixes)
			return text("%s would keep up, with a real-time factor of about %.2f", name,
				    smaller.rtf);
	}
	if (smaller.rtf < plan->forecast.rtf * GAIN_WORTH_NAMING)
		return text("%s would give about %.2f", name, smaller.rtf);
	return streq(plan->forecast.limited_by, "bandwidth") ?
		       NULL :
		       "a smaller quantization gains nothing here";
}

static const char *describe(const struct forecast *f)
{
	const char *basis = "";

	if (!streq(f->source, "measured"))
		basis = streq(f->source, "stated") ?
				", based on the stated bandwidth" :
				", based on the memory bandwidth that the driver reports";
	return text("real-time factor about %s%s%s%s; %s is the limit", forecast_text(f),
		    f->work.typical ? " for " : "", either(f->work.typical, ""), basis,
		    f->limited_by);
}

static void fix_speed(json_t *finding, const struct plan *plan, const char *quant)
{
	if (plan->forecast.doubt)
		fix(finding, "", "measure again while the device is idle");
	if (quant)
		fix(finding, "", "use a smaller quantization: %s", quant);
	FOREACH_CANDIDATE(c, plan)
		if (!c->obstacle && c->device != plan->device && c->forecast.source &&
		    c->forecast.rtf_high <= 1 && plan_fits(plan, c))
			fix(finding, "", "use --device %s, with a real-time factor of about %.2f",
			    device_id(c->device), c->forecast.rtf);
	fix(finding, "",
	    "use a smaller model or a faster device, unless you do not need real-time speech");
}

static void judge_without_forecast(const struct plan *plan, struct findings *out)
{
	const char *error =
		j_str(plan->device ?: j_get(plan->host.census, "host"), "measured.error");

	if (!plan->request->measure && plan->request->bandwidth < 0)
		return;
	if (plan->forecast.work.parallel > 0)
		fix(unknown(out, "the CPU's speed was not measured: %s",
			    either(error, "the census has no figure")),
		    "", "measure it with --measure, on the host itself");
	else if (!j_get(plan->profile, "speed"))
		skip(out,
		     "the work that %s does with this model and device is unknown, so there is no speed forecast",
		     plan_engine(plan));
	else if (plan->forecast.work.frames_per_second <= 0)
		unknown(out,
			"the profile of %s does not describe this model's work per audio frame, so there is no speed forecast",
			plan_engine(plan));
	else
		fix(unknown(out, "the device's speed was not measured: %s",
			    either(error, "the census has no figure")),
		    "", "specify the memory bandwidth with --bandwidth");
}

static void judge_speed(const struct plan *plan, struct findings *out)
{
	const struct forecast *f = &plan->forecast;
	bool quant_fixes;

	if (!plan->backend)
		return;
	if (!f->source) {
		judge_without_forecast(plan, out);
		return;
	}

	const char *quants = describe_quants(plan, &quant_fixes);
	const char *message =
		text("%s%s%s%s%s", describe(f), quants && !quant_fixes ? "; " : "",
		     quants && !quant_fixes ? quants : "",
		     f->doubt ? "; the measured speed is low, since " : "", either(f->doubt, ""));

	if (f->rtf_high <= 1)
		pass(out, "%s", message);
	else if (f->rtf_low > 1 && !f->doubt)
		fix_speed(fail(out, "the engine will not keep up with playback: %s", message), plan,
			  quant_fixes ? quants : NULL);
	else
		fix_speed(warn(out, "the engine may not keep up with playback: %s", message), plan,
			  quant_fixes ? quants : NULL);
}

const struct rule speed_rules[] = {
	{ "speed.realtime", &question_speaks, 0, { .plan = judge_speed } },
	{},
};
