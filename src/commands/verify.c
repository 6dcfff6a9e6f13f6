/* tts-preflight verify: tests that a running engine uses its device and produces good speech. */
#include "rules/checks/verify/verify.h"
#include "lib/number.h"
#include "probes/proc/process.h"
#include "src/commands/commands.h"
#include "src/output/output.h"
#include "src/planning.h"
#include "src/profile.h"
#include "src/services/endpoint.h"
#include "src/services/instance.h"
#include "src/services/plan.h"
#include "src/trial/audio-file.h"
#include "src/trial/expect.h"
#include "src/trial/observe.h"
#include "src/trial/report.h"

static const struct option_row verify_options[] = {
	OPTION_HEADING("The engine"),
	{ "pid", OPTION_LIST(pid), "PID", "the engine's process, with its descendants" },
	{ "container", OPTION_TEXT(container), "NAME", "the engine's Docker or Podman container" },
	{ "companion", OPTION_TEXT(companion), "NAME|PID",
	  "unit, container or pid of the engine's second process" },
	{ "url", OPTION_TEXT(url), "URL", "the engine's URL: http://, or tcp:// for Wyoming" },
	{ "passive", OPTION_FLAG(passive), NULL, "only watch; send no request" },
	{ "window", OPTION_REAL(window), "SECONDS",
	  "how long to watch without speech (default: 3)" },
	{ "audio", OPTION_TEXT(audio), "FILE", "check this audio file instead of a server" },
	{ "wait", OPTION_REAL(wait), "SECONDS",
	  "time for the engine to become healthy (default: 60)" },
	{},
};

static struct probe_options options_for(const struct request *request)
{
	struct probe_options options = host_probe_options(request);

	options.skip = pool_json(j_split("podman toolkit xrt modules", " "));
	j_add_str(options.skip, request->measure ? NULL : "vulkan");
	json_array_extend(options.skip, request->skip);
	if (!request_names_processes(request))
		json_array_extend(
			options.skip,
			pool_json(j_split("nvml drm xdna-ioctl cdi tenants service", " ")));
	options.focus = true;
	options.docker = DOCKER_NOT_QUERIED;
	return options;
}

/* Finds the service to verify. Sets request->rootful if its unit is a system unit. */
static struct services find_services(struct request *request, struct probe_options options)
{
	struct services found = { 0 };

	if (request->unit || request->container)
		found = services_find(&(struct service_query){
			request, options, .container = request->container, .unit = request->unit,
			.takes_all = true, .may_be_absent = !request->container,
			.in_owners_manager = true });

	if (found.rootful) {
		request->user = options.user = NULL;
		request->rootful = true;
	}
	found.census = found.census ?: pool_json(host_census(request, &options));
	return found;
}

/* Returns the engine's processes that are visible to the caller. */
static struct process_tree find_engine_processes(const struct plan *plan, struct service *service,
						 json_t *pids, double timeout)
{
	instance_observe(service, timeout, given_or(plan->request->wait, DEFAULT_WAIT));
	if (service->unit && !service->binding && !service_runs(service))
		die("%s has no unit %s; select the engine with --unit and --user, --pid or --url",
		    either(plan->host.user, "the system"), plan->unit);
	if (service->instance.problem)
		j_set_str(j_object(plan->observations, "residency"), "unseen",
			  service->instance.problem);

	struct process_tree tree = instance_process_tree(service);

	json_array_extend(pids, (json_t *)tree.roots);
	tree.roots = pids;
	return tree;
}

static json_t *pids_from(const struct request *request)
{
	json_t *pids = json_array();

	J_FOREACH_STR(word, request->pid) {
		int64_t pid = parse_number(word, 10);

		if (pid < 1)
			die("--pid: \"%s\" is not a process id", word);
		if (!request->census && !processes_hidden() && !process_read(pid, "status"))
			die("--pid: there is no process %s", word);
		json_array_append_new(pids, json_integer(pid));
	}
	return pids;
}

/* The engine behind a URL is unknown, so use the generic profile, which detects the API. */
static const char *assumed_engine(const struct request *request)
{
	return request->url ? "generic" : DEFAULT_ENGINE;
}

static int verify_audio_file(const struct request *request)
{
	const struct probe_options options = options_for(request);
	json_auto_t *census = host_census(request, &options);
	json_auto_t *profile = profile_load(either(request->engine, "generic"));
	_cleanup_plan_ struct plan plan = deployment_plan_on(request, census, profile, NULL);
	struct servers servers = servers_from(request, profile, NULL, NULL);

	if (!plan.named)
		trial_drop_recommendation(&plan);
	audio_file_observe(&plan, &servers.transcriber);
	return trial_report(&plan, service_of_unit(&plan.host, NULL));
}

static int run_verify(struct request *request)
{
	const struct probe_options account = host_probe_options(request);

	deployment_validate(request, &account);
	if (streq(request->reference, REFERENCE_CPU))
		die("--reference cpu works only with try, which can start a copy of the service; give verify the URL of a reference server");
	if (request->audio)
		return verify_audio_file(request);
	if (!request_names_processes(request) && !request->url && !request->census)
		request->unit = DEFAULT_UNIT;
	if (!request_names_processes(request) && (request->passive || !request->url))
		die("there is nothing to watch; give --unit, --container or --pid");

	json_auto_t *pids = pids_from(request);
	const struct probe_options options = options_for(request);
	const struct services services = find_services(request, options);
	struct service *service = services_engine(&services, NULL);

	if (request->unit || service)
		trial_adopt_definition(request, service);
	trial_measure_device(request, services.census,
			     request->device ? census_named(services.census, request->device) :
					       NULL);

	json_auto_t *profile = profile_load(either(request->engine, assumed_engine(request)));
	_cleanup_plan_ struct plan plan =
		deployment_plan_on(request, services.census, profile, NULL);

	if (!service)
		service = service_of_unit(&plan.host,
					  request->unit ? text("%s.service", request->unit) : NULL);
	plan.systemd_unit = service->unit;

	const struct container *container = service_definition(service);
	struct watch watch = { services.census, verify_device(&plan),
			       find_engine_processes(&plan, service, pids, options.timeout),
			       options.timeout };
	int64_t port = request->port ?: j_int(profile, "port");
	struct servers servers = servers_from(request, profile, endpoint_url(container, port),
					      endpoint_api_key(container));

	servers_use_mounted_voice(&servers, container);
	if (!plan.named)
		trial_drop_recommendation(&plan);
	j_set_bool(plan.observations, "unit_passes_devices", container_passes_devices(container));
	j_set_str(plan.observations, "task", service->binding ? service->binding->task : NULL);

	bool watching = trial_find_engine(&plan, &watch.tree);
	bool warm = trial_prepare_speech(&plan, &servers);

	trial_measure(&plan, &servers, watching ? &watch : NULL, warm);
	trial_note_peaks(&plan, NULL);
	if (warm)
		trial_ask_other_servers(&plan, &servers);
	trial_watch_companion(&plan, service, &servers.engine, options.timeout);
	services_add_plans(&services, request);
	trial_adopt_prediction(&plan, service);
	return trial_report(&plan, service);
}

const struct command verify_command = {
	.name = "verify",
	.summary = "Prove that the engine uses its device and speaks well and in time",
	.options = { verify_options, speech_options, plan_options, host_options, container_options,
		     output_options },
	.run = run_verify,
	.common = "unit container url user json",
	.unused = "model need reserve access " CONTAINER_SETTINGS,
	.why_unused =
		"it tests the engine that is already running; use this option with check or generate",
};
