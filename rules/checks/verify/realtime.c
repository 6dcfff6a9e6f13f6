/* Checks that the engine synthesizes speech fast enough, by its real-time factor. */
#include "rules/checks/verify/verify.h"

#define DEFAULT_MAX_RTF 1.0

/* Returns a new array of timings. Faulty clips are omitted, as a broken synthesis is often fast. */
static json_t *timings_of(const struct plan *plan)
{
	const json_t *clips = j_get(plan->observations, "speech.clips");
	const json_t *route = j_get(plan->profile, "speech");
	json_t *timings = json_array();
	bool any_streamed = false;

	J_FOREACH(clip, clips)
		any_streamed |= j_true(clip, "streamed") && !clip_fault(clip, route);
	J_FOREACH(clip, clips) {
		if (clip_fault(clip, route) || !j_get(clip, "wall_seconds"))
			continue;

		json_t *timing = j_add_object(timings);
		double factor = j_real(clip, "wall_seconds") / j_real(clip, "seconds");

		j_set_real(timing, "factor", factor);
		j_set_real(timing, "codes", j_real(route, "frames_per_second") / factor);
		if (j_true(clip, "streamed") == any_streamed)
			j_set(timing, "first", j_get(clip, "first_audio_seconds"));
	}
	return timings;
}

static const char *describe_timings(const struct plan *plan, const json_t *timings)
{
	struct spread codes = spread_of(timings, "codes");
	const char *figures = text("real-time factor %s, first audio after %s",
				   spread_text(spread_of(timings, "factor"), ""),
				   spread_text(spread_of(timings, "first"), " s"));

	if (plan->forecast.source)
		figures = text("%s, against a forecast of %s%s%s", figures,
			       forecast_text(&plan->forecast),
			       plan->forecast.work.typical ? " for " : "",
			       either(plan->forecast.work.typical, ""));
	/*
	 * Report codes per second only if the engine is known. The default profile has a frame
	 * rate, but the server may be any engine.
	 */
	if (codes.n == 0 || !plan->request->engine)
		return figures;
	return text("%s, %.1f codes/s where real time is %.3g", figures, codes.median,
		    j_real(plan->profile, "speech.frames_per_second"));
}

void judge_realtime(const struct plan *plan, struct findings *out)
{
	json_auto_t *timings = timings_of(plan);
	struct spread factor = spread_of(timings, "factor");
	double limit = given_or(plan->request->max_rtf, DEFAULT_MAX_RTF);
	const char *figures = describe_timings(plan, timings);
	const char *interference = timing_interference(plan);
	json_t *finding;

	out->device = verify_device(plan);
	if (factor.n == 0) {
		if (j_get(plan->observations, "speech.url"))
			skip(out, "there was no valid speech to time");
		return;
	}
	/* Other load and heat can only slow an engine down, so a pass is valid despite them. */
	if (factor.median <= limit && interference) {
		finding = pass(out, "%s, although %s", figures, interference);
	} else if (factor.median <= limit) {
		finding = pass(out, "%s", figures);
	} else if (interference) {
		finding = unknown(out, "inconclusive, since %s: %s", interference, figures);
		fix(finding, "", "measure again when the host is quiet and cool");
	} else {
		finding = fail(out, "too slow for the limit of %g: %s", limit, figures);
		fix(finding, "",
		    "use a faster device or a smaller model; if the speech is not played live, raise --max-rtf");
	}

	json_t *to = evidence(finding);
	spread_store(to, "real_time_factor", factor);
	spread_store(to, "first_audio_seconds", spread_of(timings, "first"));
	spread_store(to, "codes_per_second", spread_of(timings, "codes"));
	j_set_real(to, "real_time_codes_per_second",
		   j_real(plan->profile, "speech.frames_per_second"));
	j_set_real(to, "limit", limit);
	j_set_str(to, "interference", interference);
	j_set_str(to, "inconclusive", factor.median > limit ? interference : NULL);
}
