/* tts-preflight verify */
#include "rules/checks/verify/verify.h"
#include "lib/file.h"
#include "lib/net/url.h"
#include "lib/number.h"
#include "probes/census/host.h"
#include "probes/live/residency.h"
#include "probes/proc/process.h"
#include "rules/judge.h"

#include "rules/container/exposure.h"
#include "src/commands/commands.h"
#include "src/commands/verify-audio.h"
#include "src/commands/verify-servers.h"
#include "src/deployment.h"
#include "src/output/output.h"
#include "src/output/report-services.h"
#include "src/output/report.h"
#include "src/profile.h"
#include "src/services/companion.h"
#include "src/services/endpoint.h"
#include "src/services/instance.h"
#include "src/services/judge.h"
#include "src/services/plan.h"

#define DEFAULT_WINDOW 3

/* With --detailed-status, these replace EXIT_FAILURE where they apply. */
#define EXIT_TOO_SLOW 4
#define EXIT_NO_SPEECH 5

static const struct option_row verify_options[] = {
	OPTION_HEADING("The engine"),
	{ "pid", OPTION_LIST(pid), "PID", "the engine's process, with its descendants" },
	{ "container", OPTION_TEXT(container), "NAME", "its container, of Docker's or Podman's" },
	{ "companion", OPTION_TEXT(companion), "NAME|PID",
	  "the unit, container or pid of the engine's second process" },
	{ "url", OPTION_TEXT(url), "URL",
	  "where the engine answers: http://, or tcp:// for Wyoming" },
	{ "passive", OPTION_FLAG(passive), NULL, "only watch; send no request" },
	{ "window", OPTION_REAL(window), "SECONDS",
	  "how long to watch without speech (default: 3)" },
	OPTION_HEADING("Its speech"),
	{ "audio", OPTION_TEXT(audio), "FILE", "judge this clip, in place of a server" },
	{ "text", OPTION_LIST(text), "TEXT", "a sentence to say, in place of the English ones" },
	{ "voice", OPTION_TEXT(voice), "NAME", "the voice to say it in" },
	{ "speech-model", OPTION_TEXT(speech_model), "ID",
	  "the model to ask for, of a server with several" },
	{ "runs", OPTION_COUNT(runs), "N", "how many syntheses to judge (default: 4)" },
	{ "keep-audio", OPTION_TEXT(keep_audio), "DIR", "save each as a WAV file there" },
	{ "max-rtf", OPTION_REAL(max_rtf), "FACTOR", "the highest real-time factor (default: 1)" },
	{ "detailed-status", OPTION_FLAG(detailed_status), NULL,
	  "exit 4 if it is only too slow, 5 if it does not speak" },
	OPTION_HEADING("Other servers"),
	{ "transcriber", OPTION_TEXT(transcriber), "URL",
	  "a speech-to-text server, to check the words" },
	{ "transcriber-model", OPTION_TEXT(transcriber_model), "ID",
	  "its model, where it needs one" },
	{ "transcriber-language", OPTION_TEXT(transcriber_language), "CODE",
	  "the language of --text, such as de" },
	{ "max-wer", OPTION_REAL(max_wer), "RATIO", "the highest word error rate (default: 0.3)" },
	{ "reference", OPTION_TEXT(reference), "URL",
	  "the same model on another backend, to compare with" },
	{ "neighbor", OPTION_TEXT(neighbor), "URL",
	  "an LLM server to time, alone and beside speech" },
	{ "neighbor-model", OPTION_TEXT(neighbor_model), "ID",
	  "its model, where it lists several" },
	{ "neighbor-runs", OPTION_COUNT(neighbor_runs), "N",
	  "requests alone and beside speech (default: 1)" },
	{ "max-slowdown", OPTION_REAL(max_slowdown), "RATIO",
	  "how much speech may slow it (default: 2)" },
	OPTION_HEADING("Connections"),
	{ "wait", OPTION_REAL(wait), "SECONDS", "how long to wait for health (default: 60)" },
	{ "request-timeout", OPTION_REAL(request_timeout), "SECONDS",
	  "deadline for each request (default: 120)" },
	{ "api-key-file", OPTION_TEXT(api_key_file), "FILE",
	  "the engine's key; or TTS_PREFLIGHT_API_KEY" },
	{ "reference-key-file", OPTION_TEXT(reference_key_file), "FILE", "the reference's key" },
	{ "neighbor-key-file", OPTION_TEXT(neighbor_key_file), "FILE", "the neighbor's key" },
	{ "transcriber-key-file", OPTION_TEXT(transcriber_key_file), "FILE",
	  "the transcriber's key" },
	{ "ca-file", OPTION_TEXT(ca_file), "FILE", "the certificate authority to trust for https" },
	{},
};

static bool names_processes(const struct request *request)
{
	return request->pid || request->unit || request->container;
}

static struct probe_options options_for(const struct request *request)
{
	struct probe_options options = host_probe_options(request);

	options.skip = pool_json(j_split("vulkan podman toolkit xrt modules", " "));
	json_array_extend(options.skip, request->skip);
	if (!names_processes(request))
		json_array_extend(
			options.skip,
			pool_json(j_split("nvml drm xdna-ioctl cdi tenants service", " ")));
	options.focus = true;
	options.docker = DOCKER_SPARED;
	return options;
}

/* The request becomes rootful if its unit turns out to be the system's. */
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

static const char *engine_to_ask(const struct binding *binding)
{
	if (binding->engine && !binding->profile)
		notice("%s is no built-in engine, so it is asked as generic; give its profile by --engine",
		       binding->engine);
	return binding->profile ? binding->engine : "generic";
}

/* Of several devices, or of one that comes with a whole directory, the engine may take any. */
static const char *expected_device(const struct binding *binding)
{
	const json_t *sole = NULL;
	size_t n = 0;

	if (binding->absent)
		return binding->absent;
	if (binding->intended && binding->intended_reason.origin)
		return device_id(binding->intended);
	FOREACH_ITEM(exposed, binding->exposed)
		if (exposed->by_name) {
			sole = exposed->device;
			n++;
		}
	return n == 1 ? device_id(sole) : NULL;
}

/* Fills in the engine, device and backend that the options leave out. */
static void adopt_definition(struct request *request, const struct service *service)
{
	if (!service) {
		request->runtime = either(request->runtime, "podman");
		request->engine = either(request->engine, "generic");
		return;
	}

	const struct binding *binding = service->binding;
	bool could_use_device = json_array_size(binding->alternatives) > 0 &&
				(binding->speech || binding->expects_gpu || !binding->task);

	request->runtime = service->host->runtime->name;
	request->engine = request->engine ?: engine_to_ask(binding);
	/* A device and a backend go together, so either option replaces both of the unit's. */
	if (request->device || request->backend)
		return;
	request->device = expected_device(binding);
	/* An engine on the CPU is no success when its unit passes an accelerator. */
	if (binding->backend && (binding->backend->kind || !maps_accelerator(binding)))
		request->backend = binding->backend->name;
	else if (!service_wants_device(service) && !could_use_device)
		request->backend = "cpu";
}

/* Returns the engine's processes, as far as they can be seen. */
static struct process_tree locate(const struct plan *plan, struct service *service, json_t *pids,
				  double timeout)
{
	instance_observe(service, timeout, given_or(plan->request->wait, DEFAULT_WAIT));
	if (service->unit && !service->binding && !service_runs(service))
		die("%s has no unit %s; name the engine by --unit and --user, by --pid or by --url",
		    either(plan->host.user, "the system"), plan->unit);
	if (service->instance.problem)
		j_set_str(j_object(plan->observations, "residency"), "unseen",
			  service->instance.problem);

	struct process_tree tree = instance_process_tree(service);

	json_array_extend(pids, (json_t *)tree.roots);
	tree.roots = pids;
	return tree;
}

/* The plan holds the device that check would recommend, which need not be the engine's. */
static void drop_recommendation(struct plan *plan)
{
	plan->device = NULL;
	plan->backend = backend_by_name(plan->request->backend);
	plan->room = HEADROOM_UNKNOWN;
	plan->forecast =
		plan_uses(plan, "cpu") ? plan_forecast_on(plan, NULL) : (struct forecast){ 0 };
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

/* Returns whether there is anything to watch; if not, the observation says why. */
static bool find_engine(const struct plan *plan, struct process_tree *tree)
{
	json_t *seen = j_object(plan->observations, "residency");
	bool here = names_processes(plan->request) && !plan->request->census;
	json_auto_t *pids = here ? process_tree_pids(tree) : NULL;

	json_decref(tree->parents);
	tree->parents = NULL;
	if (json_array_size(pids) > 0 || j_get(seen, "unseen"))
		return json_array_size(pids) > 0;
	if (!names_processes(plan->request))
		j_set_str(seen, "skipped",
			  "no --unit, --container or --pid names the engine's processes");
	else if (!here)
		j_set_str(seen, "unseen", "a saved census does not show what they do");
	else if (processes_hidden() && (tree->cgroup || json_array_size(tree->roots) > 0))
		j_set_str(seen, "unseen",
			  "/proc hides other accounts' processes; run this as root");
	else
		j_set_str(seen, "stopped",
			  text("%s is not running",
			       either(either(plan->systemd_unit, plan->request->container),
				      "the engine")));
	return false;
}

static const char *why_no_speech(const struct plan *plan, const struct servers *servers)
{
	if (plan->request->passive)
		return "--passive sends no request";
	if (in_words("stt llm other", j_str(plan->observations, "task")) && !plan->request->url &&
	    streq(plan_engine(plan), "generic"))
		return "the service is not a text-to-speech engine";
	if (!j_get(plan->profile, "speech"))
		return text("%s has no route for speech", plan_engine(plan));
	if (!servers->engine.server.url && (plan->systemd_unit || plan->request->container))
		return text("the %s does not show which published port is the engine's; give --url",
			    plan->systemd_unit ? "unit" : "container");
	if (!servers->engine.server.url)
		return "there is no --url to ask";
	/* If the engine has stopped, whatever answers on its port now is another program. */
	return j_get(plan->observations, "residency.stopped") ? "the engine is not running" : NULL;
}

/* Returns whether the engine is warm, and ready to be measured. */
static bool prepare_speech(const struct plan *plan, struct servers *servers)
{
	const char *skipped = why_no_speech(plan, servers);
	const char *library = skipped ? NULL : servers_load(servers);
	struct neighbor *neighbor = &servers->neighbor;

	if (skipped || library) {
		j_set_str(j_object(plan->observations, "speech"), skipped ? "skipped" : "library",
			  either(skipped, library));
		return false;
	}
	if (neighbor->server.url) {
		json_t *seen = j_object(plan->observations, "neighbor");

		j_set_str(seen, "url", neighbor->server.url);
		j_set_str(seen, "error", neighbor_choose_model(neighbor));
		j_set_str(seen, "model", neighbor->model);
	}
	json_object_set_new(plan->observations, "speech", speech_prepare(&servers->engine));
	return !j_get(plan->observations, "speech.error");
}

static void wait_out_window(const struct plan *plan)
{
	double seconds = given_or(plan->request->window, DEFAULT_WINDOW);

	if (seconds > 1)
		notice("watching the engine for %g s", seconds);
	sleep((unsigned)seconds);
	usleep((useconds_t)((seconds - (unsigned)seconds) * 1e6));
}

static void read_load_afterwards(const struct plan *plan, const char *url)
{
	json_t *after = j_object(plan->observations, "after");

	j_set_bool(plan->observations, "local",
		   !plan->request->census &&
			   (names_processes(plan->request) || url_is_loopback(url)));
	if (!j_true(plan->observations, "local"))
		return;
	host_read_load(j_object(after, "host"));
	json_object_set_new(after, "device", json_deep_copy(verify_device(plan)));
	device_read_temperature(j_get(after, "device"));
}

/* An engine can be done before any counter has moved, so it is watched again for longer. */
static void watch_longer_speech(const struct plan *plan, const struct speech *engine,
				struct watch *watch)
{
	watch_start(watch);

	bool sustained =
		speech_sustain(engine, RESIDENCY_SECONDS, j_get(plan->observations, "speech"));
	json_auto_t *residency = watch_finish(watch);

	if (sustained || j_false(residency, "alive"))
		j_set(plan->observations, "residency", residency);
}

/* It may be on another device than the engine, so every device is watched. */
static void watch_companion(const struct plan *plan, const struct service *service,
			    const struct speech *engine, double timeout)
{
	struct watch watch = { plan->host.census, .timeout = timeout };

	if (!j_get(plan->profile, "companion") || !j_get(plan->observations, "residency.alive") ||
	    !verify_spoke(plan))
		return;
	j_object(plan->observations, "companion");
	watch.tree = companion_processes(plan, service, timeout);
	if (json_array_size(watch.tree.roots) == 0)
		return;
	watch_start(&watch);
	speech_sustain(engine, RESIDENCY_SECONDS, j_get(plan->observations, "speech"));
	json_object_set_new(plan->observations, "companion", watch_finish(&watch));
}

/* These come last, so that their load is in none of the engine's timings. */
static void ask_other_servers(const struct plan *plan, struct servers *servers)
{
	json_t *seen = plan->observations;

	if (servers->reference.server.url) {
		json_object_set_new(seen, "reference", speech_prepare(&servers->reference));
		if (!j_get(seen, "reference.error"))
			speech_run(&servers->reference, j_get(seen, "reference"));
	}
	if (servers->transcriber.server.url && verify_spoke(plan))
		json_object_set_new(
			seen, "transcriber",
			transcriber_run(&servers->transcriber, servers->engine.recordings));
}

static void observe(const struct plan *plan, struct servers *servers, struct watch *watch)
{
	json_t *seen = plan->observations;
	bool watching = find_engine(plan, &watch->tree);
	bool speaking = prepare_speech(plan, servers);
	bool answering = false;

	/* The watch starts after the warm-up, since loading a model keeps a device busy too. */
	if (watching)
		watch_start(watch);
	if (speaking)
		answering = speech_run(&servers->engine, j_get(seen, "speech"));
	else if (watching)
		wait_out_window(plan);
	if (watching)
		json_object_set_new(seen, "residency", watch_finish(watch));
	if (!speaking)
		return;
	if (watching && answering && residency_needs_more_speech(plan))
		watch_longer_speech(plan, &servers->engine, watch);
	if (j_get(seen, "neighbor") && !j_get(seen, "neighbor.error") && verify_spoke(plan))
		neighbor_measure(&servers->neighbor, &servers->engine, j_get(seen, "neighbor"));
	read_load_afterwards(plan, servers->engine.server.url);
	ask_other_servers(plan, servers);
}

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

/* A fault in the files of an engine that is seen to run is only a warning for its next start. */
static void weigh_against_trial(json_t *finding, const json_t *observed)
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

static bool is_news(const json_t *finding, const struct request *request)
{
	return rule_by_id(j_str(finding, "rule"))->judge.trial || j_is(finding, "status", "fail") ||
	       j_true(finding, "contradicted");
}

static int output_report(const struct plan *plan, const struct service *watched)
{
	json_auto_t *observed = json_array(), *report = report_make(plan, pool_json(json_array()));
	struct service service = *watched;

	judge_into(&(struct subject){ .trial = plan }, (struct findings){ observed });
	/* The trial has seen more of its state and its device than the rules of status would. */
	service.instance.observed = false;

	json_t *findings = service_judge(&service);

	J_FOREACH(finding, findings)
		weigh_against_trial(finding, observed);
	json_array_extend(observed, findings);
	service.name = either(service.name, either(plan->request->url,
						   either(plan->request->audio, "the engine")));
	service.profile = plan->profile;
	service.device =
		service.device ?:
				 census_named(plan->host.census,
					      j_str(j_find(observed, "rule", "verify.residency"), "device"));
	report_add_service(report, &service, observed, is_news, plan->request);
	j_set_bool(report, "proven",
		   !report_count(report, "fail") && !report_count(report, "unknown"));

	int status = report_output(plan->request, report);

	if (status == EXIT_FAILURE && plan->request->detailed_status)
		return detailed_failure_status(report);
	return status;
}

/* Nothing tells which engine is behind a URL, so the server's API is detected. */
static const char *assumed_engine(const struct request *request)
{
	return request->url ? "generic" : DEFAULT_ENGINE;
}

/* A plain service has all of /dev without asking. */
static bool passes_devices(const struct container *unit)
{
	return unit && unit->devices.n > 0 &&
	       (unit->runtime->containers || !unit->devices.items[0]->all_of_dev);
}

static int verify_audio_file(const struct request *request)
{
	const struct probe_options options = options_for(request);
	json_auto_t *census = host_census(request, &options);
	json_auto_t *profile = profile_load(either(request->engine, "generic"));
	_cleanup_plan_ struct plan plan = deployment_plan_on(request, census, profile, NULL);
	struct servers servers = servers_from(request, profile, NULL, NULL);

	if (!plan.named)
		drop_recommendation(&plan);
	audio_file_observe(&plan, &servers.transcriber);
	return output_report(&plan, service_of_unit(&plan.host, NULL));
}

static int run_verify(struct request *request)
{
	const struct probe_options account = host_probe_options(request);

	deployment_tidy(request, &account);
	if (request->audio)
		return verify_audio_file(request);
	if (!names_processes(request) && !request->url && !request->census)
		request->unit = DEFAULT_UNIT;
	if (!names_processes(request) && (request->passive || !request->url))
		die("there is nothing to watch; give --unit, --container or --pid");

	json_auto_t *pids = pids_from(request);
	const struct probe_options options = options_for(request);
	const struct services services = find_services(request, options);
	struct service *service = services_engine(&services, NULL);

	if (request->unit || service)
		adopt_definition(request, service);

	json_auto_t *profile = profile_load(either(request->engine, assumed_engine(request)));
	_cleanup_plan_ struct plan plan =
		deployment_plan_on(request, services.census, profile, NULL);

	if (!service)
		service = service_of_unit(&plan.host,
					  request->unit ? text("%s.service", request->unit) : NULL);
	plan.systemd_unit = service->unit;

	const struct container *container = service_definition(service);
	struct watch watch = { services.census, verify_device(&plan),
			       locate(&plan, service, pids, options.timeout), options.timeout };
	int64_t port = request->port ?: j_int(profile, "port");
	struct servers servers = servers_from(request, profile, endpoint_url(container, port),
					      endpoint_api_key(container));

	if (!plan.named)
		drop_recommendation(&plan);
	j_set_bool(plan.observations, "unit_passes_devices", passes_devices(container));
	j_set_str(plan.observations, "task", service->binding ? service->binding->task : NULL);
	observe(&plan, &servers, &watch);
	watch_companion(&plan, service, &servers.engine, options.timeout);
	services_add_plans(&services, request);
	return output_report(&plan, service);
}

const struct command verify_command = {
	.name = "verify",
	.summary = "Prove that the engine is on its device, sound and fast enough",
	.options = { verify_options, plan_options, host_options, container_options,
		     output_options },
	.run = run_verify,
	.common = "unit container url user json",
	.unused = "model need reserve access " CONTAINER_SETTINGS,
	.why_unused = "it looks at the engine as that runs; give it to check or generate",
};
