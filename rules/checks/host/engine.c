/*
 * Reports the known faults that the engine's profile lists, and build flags that lack the GPU's
 * architecture.
 */
#include "rules/checks/host/device.h"
#include "rules/checks/image/probe.h"
#include "rules/judge.h"
#include "rules/plan/build.h"
#include "rules/plan/profile.h"

static bool setting_lacks(const json_t *models, const json_t *setting)
{
	J_FOREACH(model, models) {
		const json_t *file = json_object_get(j_get(model, "json"), j_str(setting, "file"));
		const json_t *value = j_get(file, j_str(setting, "key"));
		int64_t wanted = j_int(setting, "lacks");

		if (value && j_int(value, "") != wanted && !j_find_int(value, "", wanted))
			return true;
	}
	return false;
}

/*
 * True if the program lacks the option named by "lacks". It must contain the word named by "has",
 * which every build does, so that a wrapper script is not mistaken for the engine.
 */
static bool program_lacks(const struct plan *plan, const json_t *program)
{
	const json_t *seen = plan->request->program_options ?: image_probe_result(plan, "options");

	return json_is_true(json_object_get(seen, j_str(program, "has"))) &&
	       json_is_false(json_object_get(seen, j_str(program, "lacks")));
}

static void judge_faults(const struct plan *plan, struct findings *out)
{
	J_FOREACH(fault, j_get(plan->profile, "faults")) {
		const json_t *setting = j_get(fault, "when.setting"),
			     *program = j_get(fault, "when.program");

		if (!plan->backend || j_is(fault, "status", "note") ||
		    !fault_concerns(fault, plan_backend(plan), plan->device) ||
		    (setting && !setting_lacks(plan->models, setting)) ||
		    (program && !program_lacks(plan, program)))
			continue;

		json_t *finding = found(
			out, j_str(fault, "status"), "%s (%s%s)", j_str(fault, "message"),
			j_true(fault, "confirmed") ? "" : "unconfirmed; ", j_str(fault, "source"));
		fix(finding, "", "%s", j_str(fault, "fix"));
		j_set(evidence(finding), "fault", j_get(fault, "id"));
		j_set(evidence(finding), "source", j_get(fault, "source"));
		j_set(evidence(finding), "seen_in", j_get(fault, "seen_in"));
		j_set(evidence(finding), "confirmed", j_get(fault, "confirmed"));
	}
}

static void judge_arch(const struct plan *plan, struct findings *out)
{
	const char *option = build_option_left_out(plan);

	if (!option)
		return;

	json_t *finding =
		unknown(out, "the architecture of %s is unknown, so the build flags lack %s",
			device_label(plan->device), option);
	if (device_asleep(plan->device) && !plan->named)
		fix(settled_by(finding, recheck_command(plan, false)), "",
		    "name the device with --device, which wakes it, or add the option by hand");
	else
		fix(finding, "", "add the option by hand");
}

const struct rule engine_rules[] = {
	{ "engine.fault", &question_code, RULE_PLAN, { .plan = judge_faults } },
	{ "engine.arch", &question_code, RULE_PROPOSAL, { .plan = judge_arch } },
	{},
};
