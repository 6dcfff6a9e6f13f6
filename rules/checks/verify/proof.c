/* What an engine that was seen at work proves about its start, its code, its data and its memory.
 */
#include "lib/number.h"
#include "rules/checks/verify/verify.h"
#include "rules/judge.h"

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

static const char *describe_peaks(const json_t *copy)
{
	const char *host = j_get(copy, "peak_host_bytes") ?
				   text("%s of RAM", format_size(j_int(copy, "peak_host_bytes"))) :
				   NULL;

	if (j_int(copy, "peak_device_bytes") > 0)
		return text("; its peak was %s on the device%s%s",
			    format_size(j_int(copy, "peak_device_bytes")), host ? ", and " : "",
			    either(host, ""));
	return host ? text("; its peak was %s", host) : "";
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

static void judge_memory(const struct plan *plan, struct findings *out)
{
	/* An engine that lacks memory on its device may carry on with the CPU. */
	if (j_is(j_find(out->list, "rule", "verify.residency"), "status", "pass") &&
	    is_alive(plan) && (verify_spoke(plan) || is_up_with_other_api(plan)) &&
	    !j_is(j_find(out->list, "rule", "verify.speech"), "status", "fail"))
		pass(out, "it had the memory %s%s",
		     verify_spoke(plan) ? "for every request" : "to start",
		     describe_peaks(j_get(plan->observations, "copy")));
}

const struct rule proof_rules[] = {
	{ "verify.started",
	  &question_starts,
	  RULE_OBSERVES,
	  { .trial = judge_started },
	  "The engine's processes were seen, or it answered a request." },
	{ "verify.code",
	  &question_code,
	  RULE_OBSERVES,
	  { .trial = judge_code },
	  "The engine made speech while it was seen to work on its device, so it has code for that device." },
	{ "verify.data",
	  &question_data,
	  RULE_OBSERVES,
	  { .trial = judge_data },
	  "The engine made sound speech, so it has found and loaded its model." },
	{ "verify.memory",
	  &question_fits,
	  RULE_OBSERVES,
	  { .trial = judge_memory },
	  "The engine answered every request from its device, and was still running afterwards." },
	{},
};
