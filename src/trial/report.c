#include "src/trial/report.h"

#include "rules/judge.h"
#include "src/output/output.h"
#include "src/output/report-services.h"
#include "src/output/report.h"
#include "src/services/judge.h"

/* With --detailed-status, these exit statuses replace EXIT_FAILURE where they apply. */
#define EXIT_TOO_SLOW 4
#define EXIT_NO_SPEECH 5

static int detailed_failure_status(const json_t *report)
{
	bool only_too_slow = report_count(report, "fail") == 1;

	J_FOREACH(finding, j_get(report, "findings")) {
		if (!j_is(finding, "status", "fail"))
			continue;
		if (j_is(finding, "rule", "verify.speech") ||
		    (j_is(finding, "rule", "verify.residency") &&
		     j_is(finding, "evidence.state", "stopped")))
			return EXIT_NO_SPEECH;
		only_too_slow &= j_is(finding, "rule", "verify.realtime");
	}
	return only_too_slow ? EXIT_TOO_SLOW : EXIT_FAILURE;
}

/*
 * Downgrades a failure found in the service's files to a warning if the running engine contradicts
 * it, that is, if no live check failed or one passed the same question. The fault may still affect
 * the next start.
 */
static void downgrade_if_contradicted(json_t *finding, const json_t *observed)
{
	bool contradicted = !j_find(observed, "status", "fail");

	J_FOREACH(seen, observed)
		contradicted |= j_is(seen, "status", "pass") && j_get(seen, "basis") &&
				j_is(seen, "question", j_str(finding, "question"));
	if (!contradicted || !j_is(finding, "status", "fail"))
		return;
	j_set_str(finding, "status", "warn");
	j_set_bool(finding, "contradicted", true);
}

/*
 * True if a working copy can disprove the finding. A copy has its own name and port, so it cannot
 * show that the real service will start.
 */
static bool copy_can_contradict(const json_t *copy, const json_t *finding)
{
	return j_get(copy, "seconds_to_start") && !j_get(copy, "left_out") &&
	       !j_is(finding, "question", question_starts.key) &&
	       !(rule_by_id(j_str(finding, "rule"))->flags & (RULE_LIVE | RULE_GATE));
}

static bool is_worth_showing(const json_t *finding, const struct request *request)
{
	const struct rule *rule = rule_by_id(j_str(finding, "rule"));

	return rule->judge.trial || (rule->flags & RULE_LIVE) || j_is(finding, "status", "fail") ||
	       j_true(finding, "contradicted") ||
	       (j_is(finding, "status", "warn") &&
		in_words("unit.entrypoint unit.paths", rule->id));
}

int trial_report(const struct plan *plan, const struct service *watched)
{
	json_auto_t *observed = json_array(), *report = report_make(plan, pool_json(json_array()));
	struct service service = *watched;

	judge_into(&(struct subject){ .trial = plan }, (struct findings){ observed });
	/* Skip the state and device rules of "status", because the trial has better evidence. */
	service.instance.observed = false;

	json_t *findings = service_judge(&service);

	J_FOREACH(finding, findings)
		if (!service.instance.trial || copy_can_contradict(service.instance.trial, finding))
			downgrade_if_contradicted(finding, observed);
	json_array_extend(observed, findings);
	service.name = either(service.name, either(plan->request->url,
						   either(plan->request->audio, "the engine")));
	service.profile = plan->profile;
	service.device =
		service.device ?:
				 census_named(plan->host.census,
					      j_str(j_find(observed, "rule", "verify.residency"), "device"));
	report_add_service(report, &service, observed, is_worth_showing, plan->request);
	if (service.instance.trial) {
		j_set(report, "trial", (json_t *)service.instance.trial);
		j_set(j_get(report, "trial"), "real_time_factor",
		      j_get(j_find(observed, "rule", "verify.realtime"),
			    "evidence.real_time_factor.median"));
	}
	j_set_bool(report, "proven",
		   !report_count(report, "fail") && !report_count(report, "unknown") &&
			   (!service.instance.trial || report_has_earned_ready(report)));

	int status = report_output(plan->request, report);

	if (status == EXIT_FAILURE && plan->request->detailed_status)
		return detailed_failure_status(report);
	return status;
}
