#include "src/output/unchecked.h"

#include "rules/container/commands.h"
#include "rules/plan/container.h"

static json_t *add_entry(json_t *report, const char *what, const char *command)
{
	json_t *entry = j_add_object(j_array(report, "unchecked"));

	j_set_str(entry, "what", what);
	j_set_str(entry, "command", command);
	return entry;
}

void unchecked_add(json_t *report, const char *what, const char *command)
{
	add_entry(report, what, command);
}

static bool has_finding(const json_t *report, const char *rule)
{
	return j_find(j_get(report, "findings"), "rule", rule);
}

void unchecked_add_engine(json_t *report, const struct binding *binding, const char *engine)
{
	if (binding_device(binding) && binding->host->runtime->containers &&
	    !has_finding(report, "image.probe") &&
	    !j_is(j_find(j_get(report, "findings"), "rule", "image.framework"), "status",
		  "unknown")) {
		/*
		 * --probe-image tests what a speech engine needs, so do not suggest it otherwise.
		 */
		const char *probe = binding->speech || engine || binding_is_planned(binding) ?
					    probe_command_for(binding, engine) :
					    NULL;
		json_t *entry = add_entry(report, "the image", probe);

		j_set_str(entry, "question", question_code.key);
		j_set_str(entry, "option",
			  probe && binding_is_planned(binding) ? "--probe-image" : NULL);
	}
	j_set_str(add_entry(report, "the running service", verify_command_for(binding)), "question",
		  question_speaks.key);
}

void unchecked_add_model(json_t *report, const struct plan *plan)
{
	FOREACH_ITEM(mount, plan_container(plan, NULL)->mounts)
		if (startswith(mount->source, PLACEHOLDER_DIRECTORY)) {
			j_set_str(add_entry(report, "the model", NULL), "option", "--model");
			return;
		}
}

void unchecked_add_speed(json_t *report, const struct plan *plan)
{
	const char *way = j_is(plan->device, "kind", "npu") ? "--bandwidth" : "--measure";
	bool elsewhere = plan->request->census && streq(way, "--measure");

	if (plan->forecast.work.frames_per_second > 0 && !has_finding(report, "speed.realtime"))
		j_set_str(add_entry(report, "the speed",
				    elsewhere ? "tts-preflight census --measure --json" : NULL),
			  "option", elsewhere ? NULL : way);
}

void unchecked_add_findings(json_t *report)
{
	j_array(report, "unchecked");
	J_FOREACH(finding, j_get(report, "findings")) {
		if (!j_is(finding, "status", "unknown") && !j_get(finding, "settled_by"))
			continue;

		json_t *entry =
			add_entry(report, j_str(finding, "message"), j_str(finding, "settled_by"));

		j_set_str(entry, "rule", j_str(finding, "rule"));
		if (j_get(finding, "services"))
			j_set_str(entry, "question", j_str(finding, "question"));
	}
}
