/*
 * Concludes from an engine that was observed working that it starts, has code for its device, has
 * its data and fits in memory.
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

/*
 * True if the copy started by "try" is running and logged no error, but has no speech API that we
 * support. That still shows that the service starts.
 */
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
	    (verify_got_audio(plan) || is_alive(plan) || j_get(plan->observations, "speech")))
		pass(out, "a copy started listening after %.1f s",
		     j_real(plan->observations, "copy.seconds_to_start"));
	else if (verify_got_audio(plan))
		pass(out, "the engine is running, and answers requests");
	else if (is_alive(plan))
		pass(out, "the engine is running");
}

static void judge_code(const struct plan *plan, struct findings *out)
{
	const json_t *residency = j_find(out->list, "rule", "verify.residency");

	if (!j_is(residency, "evidence.state", "working") ||
	    !(verify_got_audio(plan) || is_up_with_other_api(plan)))
		return;
	pass(out, "its code ran on %s", j_get(residency, "device") ? "the device" : "the CPU");
}

static void judge_data(const struct plan *plan, struct findings *out)
{
	if (!plan->request->audio &&
	    j_is(j_find(out->list, "rule", "verify.speech"), "status", "pass"))
		pass(out, "the engine has loaded a working model");
	else if (is_up_with_other_api(plan))
		decides(pass(out, "the engine started with no error about its data"),
			BASIS_INFERRED);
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

/* Returns a value for --need: the peak plus 10%, rounded up to NEED_STEP. */
static const char *need_for_peak(int64_t peak)
{
	return exact_size((peak + peak / 10 + NEED_STEP - 1) / NEED_STEP * NEED_STEP);
}

static void report_peak(const struct plan *plan, struct findings *out, bool on_device)
{
	const json_t *peaks = j_get(plan->observations, "peaks");
	int64_t predicted = j_int(plan->observations, "predicted_bytes");
	int64_t peak = j_int(peaks, on_device ? "device_bytes" : "host_bytes");
	/*
	 * The kernel can reclaim file-backed RAM, so that is not part of the minimum requirement.
	 */
	int64_t least = on_device ? peak : peak - max64(j_int(peaks, "mapped_bytes"), 0);
	const char *message = text("the engine had enough memory %s%s",
				   verify_got_audio(plan) ? "for every request" : "to start",
				   describe_peaks(peaks));
	json_t *finding;

	if (peak <= 0 || predicted < 0 || !verify_got_audio(plan)) {
		finding = pass(out, "%s", message);
	} else if (least > predicted) {
		finding = decides(
			warn(out,
			     "%s, which is more than the predicted %s, so the ExecStartPre= check could let it start with too little memory",
			     message, format_size(predicted)),
			BASIS_OBSERVED);
		fix(finding, "",
		    "give --need %s to check and generate, or more if its texts will be longer than these",
		    need_for_peak(peak));
	} else if (predicted > peak + peak / 4 + NEED_STEP &&
		   peak >= j_int(plan->observations, "weight_bytes")) {
		/*
		 * The prediction is for the longest possible request, which is not sent by default.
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

/*
 * True if no request shows a sign of a failed allocation. Those signs are an error, an empty reply
 * or silence; other faults in the audio have other causes.
 */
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

	/*
	 * Require the device check to pass: an engine short of device memory may fall back to the
	 * CPU.
	 */
	if (j_is(residency, "status", "pass") && is_alive(plan) &&
	    ((verify_got_audio(plan) && answered_every_request(plan)) ||
	     is_up_with_other_api(plan)))
		report_peak(plan, out, j_get(residency, "device"));
}

const struct rule proof_rules[] = {
	{ "verify.started", &question_starts, RULE_OBSERVES, { .trial = judge_started } },
	{ "verify.code", &question_code, RULE_OBSERVES, { .trial = judge_code } },
	{ "verify.data", &question_data, RULE_OBSERVES, { .trial = judge_data } },
	{ "verify.memory", &question_fits, RULE_OBSERVES, { .trial = judge_memory } },
	{},
};
