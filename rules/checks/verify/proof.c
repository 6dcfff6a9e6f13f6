/* What an engine that was seen at work proves about its start, its code, its data and its memory.
 */
#include "lib/number.h"
#include "rules/checks/verify/speech.h"
#include "rules/checks/verify/verify.h"
#include "rules/judge.h"

#define NEED_STEP (64 * MIB)

static bool is_alive(const struct plan *plan)
{
	return j_true(plan->observations, "residency.alive");
}

/* A copy that cannot be asked to speak has still shown that it comes up without an error. */
static bool is_up_with_other_api(const struct plan *plan)
{
	return j_true(plan->observations, "copy.other_api") && is_alive(plan) &&
	       !j_true(plan->observations, "copy.logs_error");
}

static void judge_started(const struct plan *plan, struct findings *out)
{
	if (plan->request->audio)
		return;
	if (j_get(plan->observations, "copy.seconds_to_start") &&
	    (verify_spoke(plan) || is_alive(plan) || j_get(plan->observations, "speech")))
		pass(out, "a copy listened after %.1f s",
		     j_real(plan->observations, "copy.seconds_to_start"));
	else if (verify_spoke(plan))
		pass(out, "it runs, and answers requests");
	else if (is_alive(plan))
		pass(out, "it runs");
}

static void judge_code(const struct plan *plan, struct findings *out)
{
	const json_t *residency = j_find(out->list, "rule", "verify.residency");

	if (!j_is(residency, "evidence.state", "working") ||
	    !(verify_spoke(plan) || is_up_with_other_api(plan)))
		return;
	pass(out, "its code ran on %s", j_get(residency, "device") ? "the device" : "the CPU");
}

static void judge_data(const struct plan *plan, struct findings *out)
{
	if (!plan->request->audio &&
	    j_is(j_find(out->list, "rule", "verify.speech"), "status", "pass"))
		pass(out, "it has loaded a model that speaks");
	else if (is_up_with_other_api(plan))
		decides(pass(out, "it came up with no error about its data"), BASIS_INFERRED);
}

static const char *describe_peaks(const json_t *peaks)
{
	const char *host = j_get(peaks, "host_bytes") ?
				   text("%s of RAM", format_size(j_int(peaks, "host_bytes"))) :
				   NULL;

	if (j_int(peaks, "device_bytes") > 0)
		return text("; its peak was %s on the device%s%s",
			    format_size(j_int(peaks, "device_bytes")), host ? ", and " : "",
			    either(host, ""));
	return host ? text("; its peak was %s", host) : "";
}

/* The peak with a tenth more, rounded up. */
static const char *need_for_peak(int64_t peak)
{
	return exact_size((peak + peak / 10 + NEED_STEP - 1) / NEED_STEP * NEED_STEP);
}

static void report_peak(const struct plan *plan, struct findings *out, bool on_device)
{
	const json_t *peaks = j_get(plan->observations, "peaks");
	int64_t predicted = j_int(plan->observations, "predicted_bytes");
	int64_t peak = j_int(peaks, on_device ? "device_bytes" : "host_bytes");
	/* The kernel can take back the RAM that only maps files, so the engine needs at least this.
	 */
	int64_t least = on_device ? peak : peak - max64(j_int(peaks, "mapped_bytes"), 0);
	const char *message =
		text("it had the memory %s%s",
		     verify_spoke(plan) ? "for every request" : "to start", describe_peaks(peaks));
	json_t *finding;

	if (peak <= 0 || predicted < 0 || !verify_spoke(plan)) {
		finding = pass(out, "%s", message);
	} else if (least > predicted) {
		finding = decides(
			warn(out,
			     "%s, which is more than the predicted %s, so the gate could start it with too little memory",
			     message, format_size(predicted)),
			BASIS_OBSERVED);
		fix(finding, "",
		    "give --need %s to check and generate, or more if its texts will be longer than these",
		    need_for_peak(peak));
	} else if (predicted > peak + peak / 4 + NEED_STEP &&
		   peak >= j_int(plan->observations, "weight_bytes")) {
		/* The prediction is for the longest request, which a trial does not make unasked.
		 */
		finding = pass(
			out,
			"%s, against a prediction of %s for its longest request; for texts no longer than these, --need %s is enough",
			message, format_size(predicted), need_for_peak(peak));
	} else {
		finding = pass(out, "%s, against a prediction of %s", message,
			       format_size(predicted));
	}
	j_set_int(evidence(finding), "peak_bytes", peak > 0 ? peak : UNKNOWN);
	j_set_int(evidence(finding), "need_bytes", predicted);
}

/* A failed allocation shows as an error, an empty reply or silence, and not as other faults. */
static bool answered_every_request(const struct plan *plan)
{
	json_auto_t *clips = judged_clips(plan, j_get(plan->observations, "speech"));

	return !j_get(plan->observations, "speech.error") &&
	       !j_get(plan->observations, "speech.repeat.error") &&
	       !j_find(clips, "fault", "error") && !j_find(clips, "fault", "empty") &&
	       !j_find(clips, "fault", "silent");
}

static void judge_memory(const struct plan *plan, struct findings *out)
{
	const json_t *residency = j_find(out->list, "rule", "verify.residency");

	/* An engine that lacks memory on its device may carry on with the CPU. */
	if (j_is(residency, "status", "pass") && is_alive(plan) &&
	    ((verify_spoke(plan) && answered_every_request(plan)) || is_up_with_other_api(plan)))
		report_peak(plan, out, j_get(residency, "device"));
}

const struct rule proof_rules[] = {
	{ "verify.started", &question_starts, RULE_OBSERVES, { .trial = judge_started } },
	{ "verify.code", &question_code, RULE_OBSERVES, { .trial = judge_code } },
	{ "verify.data", &question_data, RULE_OBSERVES, { .trial = judge_data } },
	{ "verify.memory", &question_fits, RULE_OBSERVES, { .trial = judge_memory } },
	{},
};
