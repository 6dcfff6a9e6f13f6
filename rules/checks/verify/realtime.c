/* Does the speech come fast enough? */
#include "rules/checks/verify/verify.h"

#define DEFAULT_MAX_RTF 1.0

/* A new array of the figures of the sound clips; a broken one is often quick. */
static json_t *timings_of(const struct plan *plan)
{
	const json_t *clips = j_get(plan->observations, "speech.clips");
	json_t *timings = json_array();
	bool any_streamed = false;

	J_FOREACH(clip, clips)
		any_streamed |= j_true(clip, "streamed") &&
				!clip_fault(clip, j_get(plan->profile, "speech"));
	J_FOREACH(clip, clips) {
		if (clip_fault(clip, j_get(plan->profile, "speech")))
			continue;

		json_t *timing = j_add_object(timings);
		double factor = j_real(clip, "wall_seconds") / j_real(clip, "seconds");

		j_set_real(timing, "factor", factor);
		j_set_real(timing, "codes",
			   j_real(j_get(plan->profile, "speech"), "frames_per_second") / factor);
		if (j_true(clip, "streamed") == any_streamed)
			j_set(timing, "first", j_get(clip, "first_audio_seconds"));
	}
	return timings;
}

void judge_realtime(const struct plan *plan, struct findings *out)
{
	json_auto_t *timings = timings_of(plan);
	struct spread factor = spread_of(timings, "factor"), first = spread_of(timings, "first"),
		      codes = spread_of(timings, "codes");
	double limit = plan->request->max_rtf ?: DEFAULT_MAX_RTF;
	double bar = j_real(j_get(plan->profile, "speech"), "frames_per_second");
	const char *doubt = timing_doubt(plan);
	const char *figures = text(
		"real-time factor %s, first audio after %s%s", spread_text(factor, ""),
		spread_text(first, " s"),
		codes.n ? text(", %.1f codes/s where real time is %.3g", codes.median, bar) : "");
	json_t *finding;

	out->device = verify_device(plan);
	if (factor.n == 0) {
		if (j_get(plan->observations, "speech.url"))
			skip(out, "there was no sound speech to time");
		return;
	}
	if (doubt) {
		finding = unknown(out, "inconclusive, since %s: %s", doubt, figures);
		fix(finding, "", "measure again when the host is quiet and cool");
	} else if (factor.median > limit) {
		finding = fail(out, "too slow for the limit of %g: %s", limit, figures);
		fix(finding, "",
		    "use a faster device or a smaller model; if nobody listens as it speaks, raise --max-rtf");
	} else {
		finding = pass(out, "%s", figures);
	}
	spread_store(evidence(finding), "real_time_factor", factor);
	spread_store(evidence(finding), "first_audio_seconds", first);
	spread_store(evidence(finding), "codes_per_second", codes);
	j_set_real(evidence(finding), "real_time_codes_per_second", bar);
	j_set_real(evidence(finding), "limit", limit);
	j_set_str(evidence(finding), "inconclusive", doubt);
}
