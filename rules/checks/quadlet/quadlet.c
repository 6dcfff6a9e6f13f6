/* Checks that Quadlet will generate a systemd service from the file as it is written. */
#include "rules/checks/quadlet/quadlet.h"

#include "rules/container/format.h"
#include "rules/judge.h"
#include "rules/user-files.h"

static void judge_syntax(const struct binding *binding, struct findings *out)
{
	const json_t *unit = binding->container->source.document;

	FOREACH_ITEM(fault, binding->container->faults) {
		if (fault->by_schema && j_true(binding->surroundings.seen, "verdict.accepted"))
			continue;

		json_t *finding = found(at_origin(out, &fault->origin),
					fault->doubt ? "warn" : "fail", "%s", fault->message);

		fix(fault->of_device ? about_question(finding, &question_device) : finding, "",
		    "%s", fault->remedy);
	}
	if (binding->container->incomplete)
		unknown(at_origin(out, binding->container->incomplete),
			"the value of %s cannot be determined, and it may change any setting",
			binding->container->incomplete->text);
	if (!(binding->container->format->rules & RULE_QUADLET))
		return;
	judge_lines(binding, out);
	if (j_count(unit, "faults") == 0 && !generator_accepted(unit))
		judge_values(binding, out);
}

/*
 * True if another rule already reports why Quadlet rejects the file. Those rules give the line and
 * a fix, so the generator's own error is quoted only if they find nothing.
 */
static bool refusal_is_explained(const struct binding *binding)
{
	json_auto_t *findings = json_array();
	struct findings out = { findings, "unit.syntax" };

	judge_syntax(binding, &out);
	judge_keys(binding, &out);
	judge_references(binding, &out);
	J_FOREACH(finding, findings)
		if (j_is(finding, "status", "fail") &&
		    contains(j_str(finding, "message"), "generates no service"))
			return true;
	return false;
}

static void judge_generator(const struct binding *binding, struct findings *out)
{
	const json_t *unit = binding->container->source.document;
	const char *reason = j_str(unit, "generator.reason");

	if (generator_accepted(unit))
		pass(out, "this host's Quadlet generator accepts the file");
	else if (reason && !refusal_is_explained(binding))
		fix(fail(out, NO_SERVICE "%s", reason), "",
		    "correct that; podman-systemd.unit(5) describes each key");
}

const struct rule quadlet_rules[] = {
	{ "unit.syntax", &question_starts, RULE_WRITTEN, { .binding = judge_syntax } },
	{ "unit.keys", &question_starts, RULE_QUADLET | RULE_WRITTEN, { .binding = judge_keys } },
	{ "unit.references",
	  &question_starts,
	  RULE_QUADLET | RULE_WRITTEN,
	  { .binding = judge_references } },
	{ "unit.generator",
	  &question_starts,
	  RULE_QUADLET | RULE_WRITTEN,
	  { .binding = judge_generator } },
	{},
};
