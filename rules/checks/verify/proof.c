/* What an engine that was seen at work proves about its start, its code, its data and its memory.
 */
#include "rules/checks/verify/verify.h"
#include "rules/judge.h"

static bool is_alive(const struct plan *plan)
{
	return j_true(plan->observations, "residency.alive");
}

static void judge_started(const struct plan *plan, struct findings *out)
{
	if (plan->request->audio)
		return;
	if (verify_spoke(plan))
		pass(out, "it runs, and answers requests");
	else if (is_alive(plan))
		pass(out, "it runs");
}

static void judge_code(const struct plan *plan, struct findings *out)
{
	const json_t *residency = j_find(out->list, "rule", "verify.residency");

	if (!j_is(residency, "status", "pass") || !verify_spoke(plan))
		return;
	pass(out, "its code ran on %s", j_get(residency, "device") ? "the device" : "the CPU");
}

static void judge_data(const struct plan *plan, struct findings *out)
{
	if (!plan->request->audio &&
	    j_is(j_find(out->list, "rule", "verify.speech"), "status", "pass"))
		pass(out, "it has loaded a model that speaks");
}

static void judge_memory(const struct plan *plan, struct findings *out)
{
	/* An engine that lacks memory on its device may carry on with the CPU. */
	if (j_is(j_find(out->list, "rule", "verify.residency"), "status", "pass") &&
	    is_alive(plan) && verify_spoke(plan) &&
	    !j_is(j_find(out->list, "rule", "verify.speech"), "status", "fail"))
		pass(out, "it had the memory for every request");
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
