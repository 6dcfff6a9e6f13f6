#include "rules/judge.h"

/* In the order of a report. */
const struct rule *const rule_families[] = {
	device_rules,	   vulkan_rules,       engine_rules, model_rules,	memory_rules,
	access_rules,	   podman_rules,       nvidia_rules, npu_rules,		load_rules,
	image_probe_rules, image_vulkan_rules, unit_rules,   unit_device_rules, udev_rules,
	image_rules,	   verify_rules,       NULL,
};

const struct rule *rule_by_id(const char *id)
{
	FOREACH_RULE(rule)
		if (streq(rule->id, id))
			return rule;
	return NULL;
}

void judge_into(const struct plan *plan, unsigned flags, struct findings out)
{
	bool podman = plan->container && !j_false(plan->host.census, "podman.installed");

	FOREACH_RULE(rule) {
		struct findings own = { out.list, rule->id, plan->device, out.file, out.line };

		if ((rule->flags & flags) && (podman || !(rule->flags & RULE_CONTAINER)))
			rule->judge.plan(plan, &own);
	}
}

json_t *judge(const struct plan *plan, unsigned flags)
{
	json_t *findings = json_array();

	judge_into(plan, flags, (struct findings){ .list = findings });
	return findings;
}
