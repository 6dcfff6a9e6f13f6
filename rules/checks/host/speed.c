/* Will speech come faster than it is spoken? */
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

/* The largest quant that would keep up, and else what the smallest would do. */
static const char *about_quants(const struct plan *plan, bool *ret_fixes)
{
	struct forecast smaller = plan->forecast;
	const char *name = NULL;

	*ret_fixes = false;
	J_FOREACH(quant, j_get(embedded_json("rules/data/forecast.json"), "quants")) {
		smaller = with_quant(plan, quant);
		name = j_str(quant, "name");
		*ret_fixes = plan->forecast.rtf > 1 && smaller.rtf <= 1;
		if (*ret_fixes)
			return text("%s would keep up, at about %.2f", name, smaller.rtf);
	}
	if (smaller.rtf < plan->forecast.rtf * GAIN_WORTH_NAMING)
		return text("%s would give about %.2f", name, smaller.rtf);
	return streq(plan->forecast.limited_by, "bandwidth") ? NULL :
							       "a smaller quant gains nothing here";
}

static const char *describe(const struct forecast *f)
{
	const char *basis = "";

	if (!streq(f->source, "measured"))
		basis = streq(f->source, "stated") ? ", by the stated bandwidth" :
						     ", by the driver's figures for its memory";
	return text("real-time factor about %s%s%s%s; %s is the limit", forecast_text(f),
		    f->work.typical ? " for " : "", either(f->work.typical, ""), basis,
		    f->limited_by);
}

static void fix_speed(json_t *finding, const struct plan *plan, const char *quant)
{
	if (plan->forecast.doubt)
		fix(finding, "", "measure again while it is idle");
	if (quant)
		fix(finding, "", "use a smaller quant: %s", quant);
	FOREACH_CANDIDATE(c, plan)
		if (!c->obstacle && c->device != plan->device && c->forecast.source &&
		    c->forecast.rtf_high <= 1 && plan_fits(plan, c))
			fix(finding, "", "use --device %s, at about %.2f", device_id(c->device),
			    c->forecast.rtf);
	fix(finding, "",
	    "use a smaller model or a faster device, unless nobody listens as it speaks");
}

static void judge_without_forecast(const struct plan *plan, struct findings *out)
{
	const char *error =
		j_str(plan->device ?: j_get(plan->host.census, "host"), "measured.error");

	if (!plan->request->measure && plan->request->bandwidth < 0)
		return;
	if (!j_get(plan->profile, "speed"))
		skip(out, "the work that %s does for a frame is not known, so there is no forecast",
		     plan_engine(plan));
	else if (plan->forecast.work.frames_per_second <= 0)
		unknown(out,
			"this is no model whose work for a frame %s's profile describes, so there is no forecast",
			plan_engine(plan));
	else
		fix(unknown(out, "its speed was not measured: %s",
			    either(error, "the census has no figure")),
		    "", "state its memory's bandwidth with --bandwidth");
}

static void judge_speed(const struct plan *plan, struct findings *out)
{
	const struct forecast *f = &plan->forecast;
	bool mends;

	if (!plan->backend)
		return;
	if (!f->source) {
		judge_without_forecast(plan, out);
		return;
	}

	const char *quants = about_quants(plan, &mends);
	const char *message =
		text("%s%s%s%s%s", describe(f), quants && !mends ? "; " : "",
		     quants && !mends ? quants : "",
		     f->doubt ? "; the measured speed is low, since " : "", either(f->doubt, ""));

	if (f->rtf_high <= 1)
		pass(out, "%s", message);
	else if (f->rtf_low > 1 && !f->doubt)
		fix_speed(fail(out, "it will not keep up: %s", message), plan,
			  mends ? quants : NULL);
	else
		fix_speed(warn(out, "it may not keep up: %s", message), plan,
			  mends ? quants : NULL);
}

const struct rule speed_rules[] = {
	{ "speed.realtime", &question_speaks, 0, { .plan = judge_speed } },
	{},
};
