/* tts-preflight try: starts a temporary copy of a service, tests it, and removes it. */
#include "probes/files/audited.h"
#include "rules/checks/verify/speech.h"
#include "rules/checks/verify/verify.h"
#include "rules/copy/memory.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"
#include "src/commands/commands.h"
#include "src/output/output.h"
#include "src/planning.h"
#include "src/profile.h"
#include "src/services/endpoint.h"
#include "src/services/log-errors.h"
#include "src/services/plan.h"
#include "src/surroundings.h"
#include "src/trial/expect.h"
#include "src/trial/reference.h"
#include "src/trial/report.h"
#include "src/trial/session.h"

#define LOG_LINES_SHOWN 12
#define LOG_LINE_MAX 300
/* Placeholder for the URL of the temporary copy, which is unknown until the copy listens. */
#define URL_TO_COME "http://127.0.0.1:1"

static const struct option_row try_options[] = {
	OPTION_HEADING("What to try"),
	{ "service", OPTION_LIST(service), "NAME", "the Compose service, where there are several" },
	{ "command", OPTION_TEXT(command), "LINE", "a \"docker run\" or \"podman run\" line" },
	{ "pull", OPTION_FLAG(pull), NULL, "pull the image if it is not on this host" },
	{ "wait", OPTION_REAL(wait), "SECONDS", "time limit for the copy to start (default: 900)" },
	{},
};

static bool shapes_a_container(const struct request *r)
{
	return r->from || r->image || r->port || r->listen || r->publish || r->exec || r->arg ||
	       r->entrypoint || r->volume || r->env || r->env_file || r->network;
}

static bool names_a_definition(const struct request *request)
{
	if (request->operands || request->command || (request->service && !request->from)) {
		if (shapes_a_container(request))
			die("a file or a run command is tried unchanged; to override its container settings, give the file with --from");
		return true;
	}
	if (!shapes_a_container(request) && !request->engine && !request->unit)
		die("nothing to try; give a file, --command, --unit, --engine or --image");
	return request->unit && !shapes_a_container(request) && !request->model;
}

static struct probe_options options_for(const struct request *request, const char *skipped)
{
	struct probe_options options = host_probe_options(request);

	options.skip = pool_json(j_split(skipped, " "));
	json_array_extend(options.skip, request->skip);
	return options;
}

static struct service *find_written(struct request *request)
{
	json_auto_t *rivals = json_array();

	J_FOREACH_STR(operand, request->rootful ? NULL : request->operands)
		request->user = request->user ?: audited_owner(operand);

	const struct probe_options options =
		options_for(request, request->measure ? "xrt" : "vulkan xrt");
	const json_t *paths = request->service && !request->operands ?
				      pool_json(json_pack("[s]", ".")) :
				      request->operands;

	deployment_validate(request, &options);

	const struct services services = services_find(&(struct service_query){
		request, options, .paths = paths, .command = request->command,
		.unit = request->unit, .names = request->service, .applies_options = true,
		.asks_programs = true });
	struct service *service = services_engine(&services, rivals);

	J_FOREACH(entry, service ? NULL : j_get(services.files, "unreadable"))
		die("%s", j_show(entry, "error"));
	if (!service && j_at(services.left_out, 0))
		die("skipped %s; choose a service with --service", j_at(services.left_out, 0));
	if (!service)
		die("none of the services uses a speech engine or a GPU; choose one with --service");
	if (json_array_size(rivals) > 1)
		die("there are several services (%s); choose one with --service, or give its file",
		    j_join(rivals, ", "));
	services_add_plans(&services, request);
	return service;
}

static struct service *find_planned(struct request *request)
{
	const struct probe_options options = options_for(request, "");
	struct plan *plan = plan_pooled(deployment_plan(request, &options));

	surroundings_observe_plan(plan, true);

	struct service *service = service_of_plan(plan);

	if (service->binding && !plan->host.runtime->containers && !plan_names_program(plan))
		die("without a container, --entrypoint is required to name the engine's program");
	FOREACH_ITEM(
		mount,
		(service->binding ? service->binding->container : &(struct container){ 0 })->mounts)
		if (startswith(mount->source, PLACEHOLDER_DIRECTORY))
			die("%s cannot start without its model; give one with --model",
			    plan_engine(plan));
	return service;
}

static struct service *find_service(const struct request *given)
{
	struct request *request = pool_copy(given, sizeof(*given));

	return names_a_definition(request) ? find_written(request) : find_planned(request);
}

/* Returns the request with which the temporary copy of the service is verified. */
static struct request *request_for_copy(const struct request *given, const struct service *service)
{
	const struct container *container = service_definition(service);
	struct request *request = pool_copy(given, sizeof(*given));

	request->user = service->host->user;
	request->rootful = !request->user;
	request->unit = NULL;
	if (binding_is_planned(service->binding)) {
		request->engine = either(request->engine, plan_engine(service->plan));
		request->device = device_id(service->plan->device);
		request->backend = plan_backend(service->plan);
	} else if (container->entrypoint.written && !container->engine_label.value &&
		   service->profile == profile_of_image(container->image.value)) {
		/* A known image may serve a different API if its entry point is overridden. */
		request->engine = either(request->engine, "generic");
	}
	trial_adopt_definition(request, service);
	return request;
}

static void keep_log_tail(json_t *seen, const struct log *log)
{
	char *content = log->text ? text("%s", log->text) : NULL;
	json_auto_t *lines = json_array();

	FOREACH_LINE(line, content) {
		json_array_append_new(lines, json_string_nocheck(line));
		if (json_array_size(lines) > LOG_LINES_SHOWN)
			json_array_remove(lines, 0);
	}
	J_FOREACH_STR(line, lines)
		j_add_str(j_array(seen, "log"), log_quote(line, LOG_LINE_MAX));
}

/*
 * Keeps the end of the copy's log, and searches the log for errors. The search is skipped if the
 * engine still runs and returned good audio for every request, since it has evidently recovered.
 */
static void read_log(struct side_copy *side, const struct plan *plan)
{
	json_auto_t *clips = judged_clips(plan, j_get(plan->observations, "speech"));

	keep_log_tail(side->seen, &side->service->log);
	if (!verify_got_audio(plan) || count_clips(clips, "fault", NULL) > 0 ||
	    !service_runs(side->service))
		investigate_log(side->service, side->request);
	j_set_bool(side->seen, "logs_error", side->service->error.at);
}

static int run_try(struct request *given)
{
	struct service *service = find_service(given);

	if (!service->binding)
		return trial_report(service->plan, service);

	struct side_copy *side = side_copy_new(service, given);

	if (side_copy_make_ready(side)) {
		service = find_service(given);
		side = side_copy_new(service, given);
	}

	const struct request *request = request_for_copy(given, service);

	trial_measure_device(given, service->host->census,
			     service->plan ? service->plan->device : service->device);

	json_auto_t *profile = profile_load(request->engine);
	_cleanup_plan_ struct plan plan =
		deployment_plan_on(request, service->host->census, profile, NULL);
	struct servers servers = servers_from(request, profile, URL_TO_COME,
					      endpoint_api_key(service_definition(service)));

	servers_use_mounted_voice(&servers, service_definition(service));
	if (!plan.named)
		trial_drop_recommendation(&plan);
	trial_adopt_prediction(&plan, service);
	j_set(plan.observations, "copy", side->seen);
	j_set_bool(plan.observations, "unit_passes_devices",
		   container_passes_devices(service_definition(service)));
	side_copy_refuse(
		side, copy_memory_shortage(service, given),
		"stop the service first, or test the running service with verify; if the copy needs less memory, give the amount with --need");

	const struct servers fresh = servers;

	if (!j_get(side->seen, "not_started"))
		trial_run_copy(side, &plan, &servers);
	service->instance.trial = side->seen;
	read_log(side, &plan);
	if (streq(given->reference, REFERENCE_CPU) && j_get(plan.observations, "speech.clips"))
		trial_run_cpu_reference(side, &plan, fresh);
	return trial_report(&plan, service);
}

const struct command try_command = {
	.name = "try",
	.summary = "Start a temporary copy of a service, and report what happens",
	.operands = "[FILE|DIR]...",
	.options = { try_options, speech_options, plan_options, host_options, container_options,
		     output_options },
	.run = run_try,
	.common = "service command unit engine pull json",
	.unused =
		"census base after self-path neighbor neighbor-model neighbor-runs neighbor-key-file max-slowdown",
	.why_unused =
		"it only runs a temporary copy on this host; use this option with check, generate or verify",
};
