/* tts-preflight status: reports the state of the host's services, or diagnoses one log. */
#include <errno.h>
#include <fcntl.h>

#include "lib/file.h"
#include "lib/spelling.h"
#include "rules/judge.h"
#include "src/census-source.h"
#include "src/commands/commands.h"
#include "src/commands/status.h"
#include "src/output/output.h"
#include "src/output/report-services.h"
#include "src/output/report.h"
#include "src/output/unchecked.h"
#include "src/profile.h"
#include "src/services/endpoint.h"
#include "src/services/instance.h"
#include "src/services/judge.h"
#include "src/services/log-errors.h"
#include "src/services/plan.h"

#define TAIL_LINE_MAX 2000

static const struct option_row status_options[] = {
	OPTION_HEADING("Log diagnosis"),
	{ "log", OPTION_TEXT(log), "FILE", "diagnose this log (- for stdin) instead of services" },
	{ "tail", OPTION_COUNT(tail), "N", "only print the last N log lines, with secrets hidden" },
	{ "engine", OPTION_TEXT(engine), "NAME|FILE", "the engine that wrote the log" },
	{ "strict", OPTION_FLAG(strict), NULL, "fail on a warning or an unknown too" },
	{},
};

/*
 * True if status lists the finding. It lists everything about the running service, but from the
 * checks of the service's files only failures, and warnings with --verbose.
 */
static bool is_listed_by_status(const json_t *finding, const struct request *request)
{
	return (rule_by_id(j_str(finding, "rule"))->flags & RULE_LIVE) ||
	       j_is(finding, "status", "fail") ||
	       (request->verbose && j_is(finding, "status", "warn"));
}

static void add_service(json_t *report, const struct service *service,
			const struct request *request)
{
	json_t *findings = service_judge(service);
	json_t *state = j_find(findings, "rule", "unit.state");

	/* For a service that was stopped on purpose, report only that it is stopped. */
	if (j_is(state, "status", "skip"))
		findings = pool_json(json_pack("[O]", state));
	J_FOREACH(finding, findings) {
		j_set_str(finding, "service", service->name);
		j_set_str(finding, "user", service->host->user);
	}
	report_add_service(report, service, findings, is_listed_by_status, request);
}

static bool is_called(const struct service *service, const char *name)
{
	const struct container *container = service->binding->container;

	return streq(name, service->name) || streq(name, container->name) ||
	       streq(name, container->service);
}

static void keep_named(struct services *services, const json_t *names)
{
	struct services all = *services;
	json_auto_t *known = json_array(), *matched = json_array();

	services->list = (__typeof__(services->list)){ 0 };
	FOREACH_ITEM(service, all.list) {
		bool wanted = false;

		j_add_str(known, service->name);
		J_FOREACH_STR(name, names)
			if (is_called(service, name)) {
				j_add_str(matched, name);
				wanted = true;
			}
		if (wanted)
			LIST_APPEND(services->list, service);
	}
	J_FOREACH_STR(name, names)
		if (!j_has(matched, name))
			die("there is no service \"%s\" that uses a speech engine, a GPU or an NPU%s",
			    name, either(did_you_mean(name, known), ""));
}

static struct services find_services(const struct request *request, void (*while_waiting)(void))
{
	struct probe_options options = host_probe_options(request);

	options.skip = pool_json(j_split("vulkan xrt", " "));
	json_array_extend(options.skip, request->skip);
	options.names = true;
	options.while_waiting = while_waiting;
	return services_find(&(struct service_query){ request, options, .scope = SCOPE_HOST });
}

/* On a running host, every service that runs or is starting competes for the same memory. */
static void share_memory_among_active(const struct services *services)
{
	struct service_group *active =
		POOL_NEW(struct service_group, .totals = pool_json(json_object()));

	FOREACH_ITEM(service, services->list) {
		bool is_active = !service_definition(service) ||
				 in_words("running starting restarting", service_state(service));

		service->sharing = is_active ? active : NULL;
		if (is_active)
			LIST_APPEND(active->members, service);
	}
}

json_t *status_add_services(json_t *report, const struct request *request,
			    void (*while_waiting)(void))
{
	struct services services = find_services(request, while_waiting);

	instances_observe_processes(&services);
	instances_add_unmanaged(&services);
	share_memory_among_active(&services);

	const struct services all = services;

	if (request->operands)
		keep_named(&services, request->operands);
	instances_read_logs(&services, host_probe_options(request).timeout);
	j_array(report, "services");
	services_add_plans(&all, request);
	FOREACH_ITEM(service, services.list) {
		investigate_log(service, request);
		add_service(report, service, request);
	}
	report_add_word_checks(report, &services, transcriber_url(&all));
	J_FOREACH_STR(what, services.left_out)
		unchecked_add(report, what, NULL);
	return services.census;
}

static struct log read_named_log(const struct request *request)
{
	_cleanup_close_ int fd = streq(request->log, "-") ?
					 dup(STDIN_FILENO) :
					 open(request->log, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct log log = fd < 0 ? (struct log){ 0 } : log_read(fd, input_name(request->log));

	if (!log.text)
		die("%s: %s", input_name(request->log), strerror(errno));
	return log;
}

static int print_tail(const struct request *request)
{
	char *content = text("%s", read_named_log(request).text);
	json_auto_t *lines = json_array();
	struct buffer b;

	/*
	 * Reading the service definitions registers their secrets, so that they are hidden below.
	 */
	find_services(request, NULL);
	FOREACH_LINE(line, content) {
		json_array_append_new(lines, json_string_nocheck(line));
		if ((int64_t)json_array_size(lines) > request->tail)
			json_array_remove(lines, 0);
	}
	buffer_begin(&b);
	J_FOREACH_STR(line, lines)
		put_line(b.f, "%s", log_quote(line, TAIL_LINE_MAX));
	output_text(request, buffer_end(&b));
	return EXIT_SUCCESS;
}

static const json_t *report_log(json_t *report, const struct request *request)
{
	struct probe_options options = host_probe_options(request);
	struct log log = read_named_log(request);

	if (log_fetch_error(&log))
		die("%s has no log, only an error from the command that tried to read it: %s",
		    log.name, log_quote(log_fetch_error(&log), TAIL_LINE_MAX));
	if (!log.text[strspn(log.text, " \n")])
		die("%s is empty; if it came through a pipe, add 2>&1, since most engines log to standard error",
		    log.name);
	options.skip = pool_json(j_split("vulkan xrt podman", " "));
	json_array_extend(options.skip, request->skip);
	options.docker = DOCKER_NOT_QUERIED;

	json_t *census = pool_json(host_census(request, &options));
	const struct service service = { log.name,
					 census,
					 request->engine ?
						 pool_json(profile_load(request->engine)) :
						 NULL,
					 census_named(census, request->device),
					 .log = log,
					 .error = log_find_error(&log, false) };

	if (request->device && !service.device)
		die("--device %s must match exactly one of %s", request->device,
		    device_labels(census_devices(census)));
	json_array_extend(j_get(report, "findings"), service_judge(&service));
	if (log.first_line > 1)
		unchecked_add(report,
			      text("the first %lld lines, since only the last 16 MiB are read",
				   (long long)log.first_line - 1),
			      NULL);
	if (j_count(report, "findings") == 0)
		unchecked_add(
			report,
			"which device the engine runs on, because a log without errors does not prove it",
			"tts-preflight verify");
	return census;
}

static int run_status(struct request *request)
{
	json_auto_t *findings = json_array(), *report = report_make(NULL, findings);

	if (request->tail)
		return print_tail(request);
	if (request->log && request->operands)
		die("--log cannot be used together with a service name");
	if (streq(request->log, "-") && streq(request->census, "-"))
		die("only one of --log and --census can be standard input");

	const json_t *census = request->log ? report_log(report, request) :
					      status_add_services(report, request, NULL);

	j_set_str(report, "host", j_str(census, "host.name"));
	j_set_int(report, "census_time", j_int(census, "time"));
	return status_output(request, report);
}

const struct command status_command = {
	.name = "status",
	.summary = "Say which services run, on which device, and what is wrong now",
	.operands = "[NAME]...",
	.options = { status_options, host_options, output_options },
	.run = run_status,
	.unused = "wake xrt-prefix",
	.why_unused = "it only reads the current state and wakes no device",
	.common = "log user json verbose",
};
