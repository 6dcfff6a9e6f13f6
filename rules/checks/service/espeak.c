/* Does an engine without a container find eSpeak NG, which it loads only once it runs? */
#include "rules/checks/service/espeak.h"

#include "rules/judge.h"
#include "rules/service/service.h"

bool plan_needs_hosts_espeak(const struct plan *plan)
{
	return plan->backend && !plan->host.runtime->containers &&
	       j_has(j_get(plan->profile, "build.needs"), "espeak");
}

static bool is_given(const struct plan *plan, const char *role)
{
	return j_find(plan->models, "role", role);
}

static void judge_espeak(const struct service *service, struct findings *out)
{
	const struct plan *plan = service->plan;

	if (!plan || !plan_needs_hosts_espeak(plan))
		return;

	const struct container *container = service_definition(service);
	const json_t *seen = j_get(plan->observations, ESPEAK_OBSERVATION);
	bool has_library = is_given(plan, "espeak_library"),
	     has_data = is_given(plan, "espeak_data");
	const char *error = either(j_str(seen, "crash"), j_str(seen, "error"));
	bool lacks_only_data = startswith(error, "espeak-ng-data");
	json_t *finding;

	out->device = NULL;
	if ((j_true(seen, "is_espeak") && has_data) || j_true(seen, "bundled")) {
		pass(out, "the engine has its own copy of eSpeak NG");
		return;
	}
	if (seen && !has_library && (!error || (lacks_only_data && has_data))) {
		pass(out, "this host has eSpeak NG, with its data");
		return;
	}
	if (j_false(seen, "is_espeak"))
		finding = fail(out, "%s is not eSpeak NG's library",
			       j_show(j_find(plan->models, "role", "espeak_library"), "path"));
	else if (!seen || has_library ||
		 container_variable(container,
				    lacks_only_data ? "ESPEAK_DATA_PATH" : "LD_LIBRARY_PATH"))
		finding = leaves_open(skip(
			out, "whether the engine finds eSpeak NG and its data was not checked"));
	else if (j_false(seen, "found"))
		finding = fail(
			out,
			"%s loads libespeak-ng.so.1 when it starts, and this host does not have that library",
			plan_engine(plan));
	else
		finding = fail(out, "%s needs eSpeak NG, which does not start on this host: %s",
			       plan_engine(plan), error);
	if (j_is(finding, "status", "fail"))
		fix_install(finding, &plan->host, "espeak-ng");
	if (j_find(j_get(plan->profile, "models"), "role", "espeak_library"))
		fix(finding, "",
		    "name another copy with --model PATH/libespeak-ng.so.1 --model PATH/espeak-ng-data");
}

const struct rule espeak_rules[] = {
	{ "engine.espeak", &question_data, 0, { .service = judge_espeak } },
	{},
};
