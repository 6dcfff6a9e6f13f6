#include "rules/judge.h"

#include "rules/container/format.h"
#include "rules/service/service.h"
#include "rules/user-files.h"

/* All rule tables, in the order in which their findings are reported. */
const struct rule *const rule_families[] = {
	device_rules,
	vulkan_rules,
	engine_rules,
	service_engine_rules,
	model_rules,
	espeak_rules,
	memory_rules,
	service_memory_rules,
	speed_rules,
	state_rules,
	drift_rules,
	quadlet_rules,
	mapping_rules,
	naming_rules,
	container_device_rules,
	boot_rules,
	container_setting_rules,
	visibility_rules,
	container_engine_rules,
	mount_rules,
	entrypoint_rules,
	path_rules,
	name_rules,
	port_rules,
	registry_rules,
	start_rules,
	access_rules,
	podman_rules,
	docker_rules,
	toolkit_rules,
	nvidia_rules,
	npu_rules,
	load_rules,
	image_probe_rules,
	framework_rules,
	import_rules,
	image_usage_rules,
	image_vulkan_rules,
	compute_rules,
	image_operation_rules,
	udev_rules,
	udev_link_rules,
	image_rules,
	image_package_rules,
	image_toolkit_rules,
	image_architecture_rules,
	trial_rules,
	verify_rules,
	proof_rules,
	log_rules,
	error_rules,
	bound_rules,
	NULL,
};

const struct rule *rule_by_id(const char *id)
{
	FOREACH_RULE(rule)
		if (streq(rule->id, id))
			return rule;
	return NULL;
}

/*
 * Runs a rule on a container. For a container that this program planned, passes and skips are
 * expected, so they are dropped unless they affect the answer to a question.
 */
static void judge_binding(const struct rule *rule, const struct binding *binding,
			  struct findings out)
{
	json_t *report = out.list;
	json_auto_t *own = json_array();

	out.list = own;
	rule->judge.binding(binding, &out);
	J_FOREACH(finding, own)
		if (!binding_is_planned(binding) || j_get(finding, "basis") ||
		    j_true(finding, "leaves_open") ||
		    !in_words("pass skip", j_str(finding, "status")))
			json_array_append(report, finding);
}

/*
 * Runs a rule on one device of a container. Findings point to the line that passes the device, or
 * else to the container's first device mapping.
 */
static void judge_target(const struct rule *rule, const struct target *target, struct findings out)
{
	const struct resolved_mapping *by = target->exposed ? target->exposed->by : NULL;

	if (!by)
		by = LIST_FIRST(target->binding->mappings);
	out.device = target->device;
	rule->judge.target(target, at_origin(&out, by ? &by->mapping->origin : NULL));
}

static bool has_runtime(const struct plan *plan)
{
	if (!plan->host.runtime->containers)
		return plan_names_program(plan);
	return !j_false(host_runtime_facts(&plan->host), "installed");
}

static bool is_written(const struct subject *subject)
{
	return subject->binding && !binding_is_planned(subject->binding);
}

/* Runs a rule on the plan that was derived from an existing service. */
static void judge_implied_plan(const struct rule *rule, const struct plan *plan,
			       struct findings out)
{
	json_t *report = out.list;
	json_auto_t *own = json_array();

	if ((rule->flags & RULE_PROPOSAL) || ((rule->flags & RULE_CONTAINER) && !has_runtime(plan)))
		return;
	out.list = own;
	rule->judge.plan(plan, &out);
	J_FOREACH(finding, own)
		if ((rule->flags & RULE_SIZE) || j_is(finding, "status", "fail"))
			json_array_append(report, finding);
}

static void run_rule(const struct rule *rule, const struct subject *subject, struct findings out)
{
	out.rule = rule->id;
	if (rule->judge.plan && subject->plan && is_written(subject)) {
		judge_implied_plan(rule, subject->plan,
				   (struct findings){ out.list, rule->id, subject->plan->device });
	} else if (rule->judge.plan && subject->plan) {
		out.device = subject->plan->device;
		rule->judge.plan(subject->plan, &out);
	}
	if (rule->judge.trial && subject->trial)
		rule->judge.trial(subject->trial,
				  &(struct findings){ out.list, rule->id, subject->trial->device });
	if (rule->judge.binding && subject->binding)
		judge_binding(rule, subject->binding, out);
	if (rule->judge.target && subject->binding)
		FOREACH_ITEM(target, subject->binding->targets)
			judge_target(rule, target, out);
	if (rule->judge.udev && subject->udev)
		rule->judge.udev(subject->udev, &out);
	if (rule->judge.build && subject->build)
		rule->judge.build(subject->build, &out);
	if (rule->judge.service && subject->service)
		rule->judge.service(
			subject->service,
			&(struct findings){ out.list, rule->id, subject->service->device });
}

/* Returns the flags that exclude a rule from running on this subject. */
static unsigned excluded_rule_flags(const struct subject *subject)
{
	const struct binding *binding = subject->binding;
	unsigned barred = RULE_PODMAN | RULE_DOCKER | RULE_QUADLET;

	if (binding)
		barred &= ~(binding->host->runtime->rules | binding->container->format->rules);
	if (subject->plan && !is_written(subject)) {
		barred &= ~subject->plan->host.runtime->rules;
		barred |= RULE_WRITTEN | (has_runtime(subject->plan) ? 0 : RULE_CONTAINER);
	}
	return barred;
}

/* Runs the applicable rules that have all of the flags in `required`. */
static void run_rules(const struct subject *subject, unsigned required, struct findings out)
{
	unsigned barred = excluded_rule_flags(subject);

	FOREACH_RULE(rule)
		if ((rule->flags & required) == required && !(rule->flags & barred))
			run_rule(rule, subject, out);
}

void judge_into(const struct subject *subject, struct findings out)
{
	run_rules(subject, 0, out);
}

static json_t *findings_of_plan(const struct plan *plan, unsigned required)
{
	struct subject subject = { .plan = plan };
	json_t *findings = json_array();

	if (plan->backend) {
		subject.service = service_of_plan(plan);
		subject.binding = subject.service->binding;
	}
	run_rules(&subject, required, (struct findings){ .list = findings });
	return findings;
}

json_t *judge_plan(const struct plan *plan)
{
	return findings_of_plan(plan, 0);
}

json_t *judge_plan_at_gate(const struct plan *plan)
{
	return findings_of_plan(plan, RULE_GATE);
}

/*
 * install.sh grants access to device nodes and enables lingering. It cannot fix a problem that has
 * to be fixed from outside an LXC container.
 */
bool is_fixed_by_install(const json_t *finding)
{
	return in_words("access.node podman.linger", j_str(finding, "rule")) &&
	       !contains(j_str(finding, "message"), "LXC");
}
