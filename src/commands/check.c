/* tts-preflight check: plans a deployment, and reports whether it would work on this host. */
#include "probes/files/image.h"
#include "probes/files/python.h"
#include "probes/measure/measure.h"
#include "rules/checks/image/probe.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "src/commands/commands.h"
#include "src/output/output.h"
#include "src/output/report-services.h"
#include "src/output/report.h"
#include "src/output/unchecked.h"
#include "src/planning.h"
#include "src/surroundings.h"

static const struct option_row check_options[] = {
	OPTION_HEADING("What to check"),
	{ "service", OPTION_LIST(service), "NAME",
	  "the service to use, if --from defines several" },
	{ "strict", OPTION_FLAG(strict), NULL, "fail on a warning or an unknown too" },
	{ "gate", OPTION_FLAG(gate), NULL,
	  "run only the ExecStartPre= checks of a generated unit" },
	{ "passes", OPTION_TEXT(passes), "PATH|CDI-NAME",
	  "the device that the unit passes; must match --device" },
	{ "probe-image", OPTION_FLAG(probe_image), NULL,
	  "inspect the image or build, and test its GPU kernels" },
	{ "remote", OPTION_FLAG(remote), NULL,
	  "ask the registry about an image that is not pulled" },
	{ "python", OPTION_TEXT(python), "PATH",
	  "inspect and test a venv's PyTorch or ONNX Runtime" },
	{},
};

static void keep_framework(struct plan *plan, json_t *seen)
{
	j_set(j_object(plan->observations, SURROUNDINGS_OBSERVATION), "framework", seen);
}

static void observe_image(struct plan *plan)
{
	json_auto_t *question = image_probe_request(plan);
	double timeout = given_or(plan->request->timeout,
				  j_get(question, "python")	? PYTHON_TIMEOUT :
				  j_get(question, "operations") ? OPERATIONS_TIMEOUT :
								  IMAGE_TIMEOUT);
	json_auto_t *seen = question ? image_observe(plan->host.census, question, timeout) : NULL;

	j_set(plan->observations, IMAGE_OBSERVATION, seen);
	if (j_get(question, "python") && j_get(seen, "id"))
		keep_framework(plan, seen);
}

static void observe_venv(struct plan *plan)
{
	const struct request *request = plan->request;
	json_auto_t *question = venv_probe_request(plan);

	if (question)
		keep_framework(plan, pool_json(python_observe(
					     request->python, question,
					     given_or(request->timeout, PYTHON_TIMEOUT))));
}

static void measure_and_plan_again(struct plan *plan, const struct probe_options *options)
{
	struct plan first = *plan;

	device_measure(plan->host.census, (json_t *)plan->device, options);
	*plan = plan_make(first.request, first.host.census, first.profile, first.models);
	plan_done(&first);
}

static void add_unchecked(json_t *report, const struct plan *plan)
{
	const struct binding *binding = plan_binding(plan, plan_container(plan, NULL));

	unchecked_add_model(report, plan);
	unchecked_add_speed(report, plan);
	if (plan->request->census && (plan->request->volume || plan->request->port))
		unchecked_add(report, UNCHECKED_SURROUNDINGS, NULL);
	unchecked_add_engine(report, binding, plan->request->engine);
	if (plan->device)
		j_set_str(
			report, "hint",
			"Only \"tts-preflight verify\" shows that the running engine uses the device.");
}

static bool is_obstacle(const json_t *finding)
{
	return j_is(finding, "status", "fail") ||
	       (j_true(finding, "leaves_open") &&
		(j_is(finding, "status", "warn") || j_is(finding, "rule", "runtime.start")));
}

/*
 * Adds the problems of the original file that the plan is based on. check examines what generate
 * would write, which may not have those problems, and the user would mistake a yes for a statement
 * about the original file.
 */
static void note_faults_of_source(json_t *findings, const struct request *request)
{
	J_FOREACH(fault, request->source_findings) {
		struct findings out = { findings, j_str(fault, "rule"),
					.file = j_str(fault, "file"),
					.line = j_int(fault, "line") };
		const json_t *planned = j_find(findings, "rule", out.rule);

		if (!is_obstacle(fault) || j_is(planned, "status", j_str(fault, "status")) ||
		    j_is(planned, "status", "fail"))
			continue;

		json_t *finding = found(&out, j_is(fault, "status", "fail") ? "warn" : "skip",
					"as the file is written, %s", j_str(fault, "message"));

		j_set(leaves_open(finding), "question", j_get(fault, "question"));
		j_set(finding, "fix", j_get(fault, "fix"));
	}
}

/*
 * Downgrades port and name conflicts to warnings if the original service is still running, because
 * it holds the port and the name only until the new deployment replaces it.
 */
static void downgrade_source_conflicts(json_t *findings, const struct request *request)
{
	J_FOREACH(finding, request->source_runs ? findings : NULL)
		if (in_words("unit.ports unit.name", j_str(finding, "rule")) &&
		    j_is(finding, "status", "fail") &&
		    !j_find(request->source_findings, "rule", j_str(finding, "rule"))) {
			j_set_str(leaves_open(finding), "status", "warn");
			j_set_str(finding, "message",
				  text("while the service defined in %s is running, %s",
				       request->source, j_str(finding, "message")));
		}
}

static int run_check(struct request *request)
{
	struct probe_options options = host_probe_options(request);
	json_auto_t *skip = json_array();
	bool gate = request->gate;

	json_array_extend(skip, options.skip);
	j_add_str(skip, gate ? "xrt" : NULL);
	options.skip = skip;
	options.focus = true;
	options.names = !gate && streq(output_format(request), "text");
	options.in_service = gate;
	options.skip_podman_version = gate || request->no_container || request->python ||
				      in_words("docker none", request->runtime);

	_cleanup_plan_ struct plan plan = deployment_plan(request, &options);
	if (request->measure && plan.backend)
		measure_and_plan_again(&plan, &options);
	if (!gate)
		surroundings_observe_plan(&plan, true);
	if (request->probe_image)
		observe_image(&plan);
	if (request->python)
		observe_venv(&plan);

	json_auto_t *findings = gate ? judge_plan_at_gate(&plan) : judge_plan(&plan);
	json_auto_t *report = report_make(&plan, gate ? findings : pool_json(json_array()));

	if (!gate) {
		downgrade_source_conflicts(findings, request);
		note_faults_of_source(findings, request);
		report_add_service(report, service_of_plan(&plan), findings, NULL, request);
		report_add_candidates(report, &plan, !request->census);
	}
	if (!gate && plan.backend)
		add_unchecked(report, &plan);
	return report_output(request, report);
}

const struct command check_command = {
	.name = "check",
	.summary = "Say which device the engine can use, and whether it will start",
	.options = { plan_options, host_options, check_options, inspection_options,
		     container_options, voice_options, output_options },
	.run = run_check,
	.common = "engine device model image from unit measure json",
};
