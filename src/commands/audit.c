/* tts-preflight audit: checks, and optionally repairs, existing service definitions. */
#include "probes/files/audited.h"
#include "rules/checks/udev/match.h"
#include "rules/container/exposure.h"
#include "rules/container/format.h"
#include "rules/fixes/edits.h"
#include "rules/fixes/ignore.h"
#include "rules/judge.h"
#include "src/commands/commands.h"
#include "src/output/output.h"
#include "src/output/report-services.h"
#include "src/output/report.h"
#include "src/output/unchecked.h"
#include "src/planning.h"
#include "src/profile.h"
#include "src/repair/repair.h"
#include "src/services/endpoint.h"
#include "src/services/find.h"
#include "src/services/judge.h"
#include "src/services/plan.h"

#define UNCHECKED_UNITS_MAX 2

static const struct option_row audit_options[] = {
	OPTION_HEADING("What to audit"),
	{ "strict", OPTION_FLAG(strict), NULL, "fail on a warning or an unknown too" },
	{ "rule", OPTION_LIST(rule), "RULE", "report only this rule; see explain" },
	{ "service", OPTION_LIST(service), "NAME",
	  "audit this Compose service (default: speech and GPU)" },
	{ "command", OPTION_TEXT(command), "LINE",
	  "audit a \"docker run\" or \"podman run\" command line" },
	{ "container", OPTION_TEXT(container), "NAME",
	  "audit an existing Docker or Podman container" },
	{ "remote", OPTION_FLAG(remote), NULL,
	  "ask the registry about an image that is not pulled" },
	{ "build-arg", OPTION_LIST(build_arg), "NAME=VALUE",
	  "a build argument for the Containerfile" },
	{ "target", OPTION_TEXT(target), "STAGE", "the stage that is built (default: the last)" },
	{},
};

static const struct option_row repair_options[] = {
	OPTION_HEADING("Repairing the files"),
	{ "fix", OPTION_FLAG(fix), NULL, "repair the files in place, and keep backups" },
	{ "diff", OPTION_FLAG(diff), NULL, "print that repair as a diff, and write nothing" },
	{ "ignore", OPTION_LIST(ignore), "RULE", "ignore the findings of this rule" },
	{},
};

struct audit {
	const struct plan *plan; /* Plan made from the command-line options only. */
	const struct services *services;
	json_t *report;
	json_t *findings; /* Findings that do not belong to any service. */
};

static struct findings findings_in(const struct audit *a, const char *file)
{
	return (struct findings){ a->findings, .file = file };
}

/*
 * Adds a file to the report's "files". `inferred` describes what was assumed about the file, such
 * as its device, and may be NULL.
 */
static json_t *list_file(const struct audit *a, const char *path, const char *kind,
			 const char *inferred)
{
	json_t *listed = j_add_object(j_array(a->report, "files"));

	j_set_str(listed, "file", path);
	j_set_str(listed, "kind", kind);
	j_set_str(listed, "inferred", inferred);
	return listed;
}

static void audit_rules(const struct audit *a)
{
	const struct rule *link = rule_by_id("udev.link");
	json_auto_t *claims = json_object();

	J_FOREACH(entry, j_get(a->services->files, "rules")) {
		json_t *rules = j_get(entry, "parsed");
		struct udev_file file = { a->plan->host.census, rules, a->services->intent.device,
					  streq(a->plan->request->access, "world"), claims };
		struct findings out = findings_in(a, j_str(entry, "file"));

		udev_claim_links(claims, rules, out.file);
		if (j_true(entry, "beside")) {
			/*
			 * This udev file was only found next to an audited unit. Check just its
			 * symlinks, because the unit may rely on them.
			 */
			out.rule = link->id;
			link->judge.udev(&file, &out);
		} else {
			list_file(a, out.file, "udev", NULL);
			judge_into(&(struct subject){ .udev = &file }, out);
		}
	}
}

static void list_unit(const struct audit *a, const struct binding *unit)
{
	json_t *listed =
		list_file(a, unit->container->origin.file, "unit", binding_inference(unit));
	const struct backend *backend = binding_backend(unit);

	j_set_str(listed, "format", format_of(unit->container->source.document)->name);
	j_set_str(listed, "service", unit->container->source.compose_service);
	j_set_str(listed, "runtime", unit->host->runtime->name);
	j_set_str(listed, "engine", unit->engine);
	j_set_str(listed, "device", device_id(binding_device(unit)));
	j_set_str(listed, "backend", backend ? backend->name : NULL);
	j_array(listed, "passes");
	FOREACH_ITEM(resolved, unit->mappings) {
		const struct device_mapping *mapping = resolved->mapping;

		if (mapping->discarded || mapping->dropped ||
		    (mapping->optional && resolved->missing))
			continue;

		json_t *passed = j_add_object(j_array(listed, "passes"));
		j_set_str(passed, "option", mapping->option);
		j_set_str(passed, "value", mapping->written);
		j_set_str(passed, "file", mapping->origin.file);
		j_set_int(passed, "line", mapping->origin.line);
	}
}

static bool is_chosen_rule(const json_t *finding, const struct request *request)
{
	return !request->rule || j_has(request->rule, j_str(finding, "rule"));
}

/* Adds findings to the report. `container` is the container they are about, or NULL. */
static void add_findings(const struct audit *a, const json_t *findings,
			 const struct container *container)
{
	findings_ignore(findings, container, a->plan->request->ignore);
	J_FOREACH(finding, findings)
		if (is_chosen_rule(finding, a->plan->request))
			json_array_append(j_get(a->report, "findings"), finding);
}

/*
 * If no service was found, checks --model, --need and --reserve against the plan made from the
 * options.
 */
static void audit_size(const struct audit *a)
{
	json_auto_t *findings = judge_plan(a->plan);

	J_FOREACH(finding, findings)
		if (rule_by_id(j_str(finding, "rule"))->flags & RULE_SIZE)
			json_array_append(a->findings, finding);
}

static void audit_services(const struct audit *a)
{
	const struct request *request = a->plan->request;
	size_t n = a->services->list.n;

	FOREACH_ITEM(service, a->services->list) {
		json_t *findings = service_judge(service);
		const json_t *build = service_definition(service)->source.build;

		if (j_get(build, "error"))
			found_unreadable(findings, build);
		/*
		 * A unit that merely happens to be in the audited directory gets no six-question
		 * summary, but its findings are still reported.
		 */
		if (service->chosen || binding_is_of_interest(service->binding))
			report_add_service(a->report, service, findings, is_chosen_rule, request);
		else
			add_findings(a, findings, service_definition(service));
		if (service->plan && service->plan->size_given && !service->plan->backend)
			unchecked_add(
				a->report,
				"whether the engine fits in memory, because it has no usable device",
				NULL);
		/* With many services, a "Not checked" entry for each would be too long. */
		if (service->chosen && n <= UNCHECKED_UNITS_MAX)
			unchecked_add_engine(
				a->report, service->binding,
				either(request->engine, j_str(service->profile, "name")));
	}
	if (n > UNCHECKED_UNITS_MAX)
		unchecked_add(a->report, "the running services",
			      a->services->list.items[0]->unit ?
				      "tts-preflight verify --unit NAME" :
				      "tts-preflight verify --container NAME");
	if (n > 0 && request->census)
		unchecked_add(a->report, UNCHECKED_SURROUNDINGS, NULL);
}

/*
 * The services that could run an image. Speech engines take precedence: other services are counted
 * only if there is no speech engine.
 */
struct contenders {
	struct service *best;
	size_t n;
};

static void contend(struct contenders *contenders, struct service *service)
{
	if (!contenders->best || service->binding->speech > contenders->best->binding->speech)
		*contenders = (struct contenders){ service, 1 };
	else if (service->binding->speech == contenders->best->binding->speech)
		contenders->n++;
}

/*
 * Returns the service that will run a Containerfile's image, or NULL if that is ambiguous. Services
 * defined in the Containerfile's directory take precedence.
 */
static struct service *service_for(const struct audit *a, const char *containerfile)
{
	const char *directory = path_parent(containerfile);
	struct contenders beside = { 0 }, anywhere = { 0 };

	FOREACH_ITEM(service, a->services->list) {
		contend(&anywhere, service);
		if (streq(service_definition(service)->directory, directory))
			contend(&beside, service);
	}
	if (beside.best)
		return beside.n == 1 ? beside.best : NULL;
	return anywhere.n == 1 ? anywhere.best : NULL;
}

/*
 * Adds a Containerfile to the audit. It is checked together with the service that will run its
 * image, or on its own if `service` is NULL.
 */
static void add_containerfile(const struct audit *a, const json_t *entry, struct service *service,
			      bool named)
{
	const struct build_file *file =
		build_file_describe(entry, service, a->services, a->plan->request, named);
	json_t *listed = list_file(a, file->path, "containerfile", j_str(file->image, "inferred"));

	j_set_str(listed, "device", device_id(j_get(file->image, "device")));
	j_set(listed, "backend", j_get(file->image, "backend"));
	if (service)
		LIST_APPEND(service->builds, file);
	else
		judge_into(&(struct subject){ .build = file }, findings_in(a, file->path));
}

/*
 * Selects the HIP backend for each service whose Containerfile installs PyTorch for ROCm. Such a
 * service needs /dev/kfd, even if its own definition does not mention ROCm.
 */
static void adopt_built_backends(const struct services *services, const struct request *request)
{
	FOREACH_ITEM(service, services->list) {
		const json_t *build = service_definition(service)->source.build;
		struct intent intent = service->chosen ? services->intent : (struct intent){ 0 };

		if (!build || j_get(build, "error") || service->binding->backend)
			continue;

		const struct build_file *file =
			build_file_describe(build, NULL, services, request, false);
		const struct package *package =
			file->stack ? stack_engine_package(file->stack, service->profile) : NULL;

		intent.backend = backend_by_name("hip");
		if (package && !package->doubt &&
		    backend_is(intent.backend, package_backend(package)) &&
		    backend_suits(intent.backend, j_get(file->image, "device")))
			service_rebind(service, &intent);
	}
}

static void add_containerfiles(const struct audit *a)
{
	const json_t *entries = j_get(a->services->files, "containerfiles");
	bool alone = json_array_size(entries) + a->services->list.n == 1;

	FOREACH_ITEM(service, a->services->list) {
		const json_t *build = service_definition(service)->source.build;

		if (build && !j_get(build, "error"))
			add_containerfile(a, build, service, false);
	}
	J_FOREACH(entry, entries)
		if (!j_true(entry, "built"))
			add_containerfile(a, entry, service_for(a, j_str(entry, "file")),
					  j_true(entry, "named") || alone);
}

/*
 * Reports a --device or --backend that this host cannot provide, whatever the audited files say.
 * Also reports the files and services that could not be examined.
 */
static void audit_request(const struct audit *a)
{
	const struct plan *plan = a->plan;
	const struct rule *select = rule_by_id("device.select"),
			  *driver = rule_by_id("device.driver");
	struct findings out = findings_in(a, NULL);
	bool particular =
		plan->request->backend ||
		(plan->named && (plan->request->engine || !j_get(plan->named->device, "driver")));

	if ((plan->request->device && !plan->named) || (particular && !plan->backend)) {
		select->judge.plan(plan, &(struct findings){ out.list, select->id });
		driver->judge.plan(plan, &(struct findings){ out.list, driver->id });
	}
	J_FOREACH(entry, j_get(a->services->files, "unreadable"))
		found_unreadable(a->findings, entry);
	J_FOREACH_STR(what, a->services->left_out)
		unchecked_add(a->report, what, NULL);
}

/*
 * Fills in the report's "plan" with the engine, device, backend and runtime that all files agree
 * on. If nothing was audited, says why.
 */
static void summarize(const struct audit *a)
{
	static const char *const keys[] = { "engine", "device", "backend", "runtime" };
	json_t *plan = j_object(a->report, "plan");

	j_set_str(plan, "user",
		  a->services->list.n > 0 ? a->services->list.items[0]->host->user :
					    a->plan->host.user);
	FOREACH_ROW(key, keys) {
		json_auto_t *values = json_array();

		J_FOREACH(listed, j_array(a->report, "files"))
			j_add_once(values, j_str(listed, *key));
		j_set_str(plan, *key, json_array_size(values) == 1 ? j_at(values, 0) : NULL);
	}
	if (a->services->intent.profile)
		j_set_str(plan, "engine", plan_engine(a->plan));
	if (j_count(a->report, "files") == 0 && a->plan->request->operands) {
		unchecked_add(a->report,
			      "any service, because none uses a speech engine, a GPU or an NPU",
			      j_get(a->services->files, "projects") ?
				      "tts-preflight audit --service NAME" :
				      NULL);
	} else if (j_count(a->report, "files") == 0) {
		const char *who = either(a->plan->request->user, "root");

		j_set_str(
			a->report, "hint",
			text("No installed unit of user %s uses a GPU or NPU. To audit files, give their paths.",
			     who));
		unchecked_add(
			a->report,
			text("any unit, because no installed unit of user %s uses a GPU or NPU",
			     who),
			"tts-preflight audit FILE");
	} else if (report_judged_nothing(a->report) && !report_count(a->report, "unknown")) {
		unchecked_add(
			a->report,
			"these files, because nothing in them refers to a GPU or NPU of this host",
			NULL);
	}
}

/* Without --user, takes the account from the directory that the unit is installed in. */
static void adopt_owner(struct request *request)
{
	if (request->rootful || request->census)
		return;
	J_FOREACH_STR(operand, request->operands)
		request->user = request->user ?: audited_owner(operand);
}

static struct services find_services(const struct request *request, struct probe_options options)
{
	bool names_some = request->operands || request->command || request->container ||
			  request->service || request->unit;
	/* Without a path, --service refers to the Compose project in the current directory. */
	const json_t *paths = request->service && !request->operands ?
				      pool_json(json_pack("[s]", ".")) :
				      request->operands;

	options.skip = pool_json(j_split(request_states_size(request) ? "" : "vulkan xrt", " "));
	json_array_extend(options.skip, request->skip);
	return services_find(&(struct service_query){
		request, options, .scope = names_some ? SCOPE_NAMED : SCOPE_ACCOUNT, .paths = paths,
		.command = request->command, .container = request->container, .unit = request->unit,
		.names = request->service, .applies_options = true, .asks_programs = true });
}

/*
 * Reports malformed ignore comments in the audited files. With --fix or --diff they are fatal,
 * because the repair could change a line that a misspelled comment was meant to protect.
 */
static void check_ignore_comments(const json_t *report, const struct request *request)
{
	json_auto_t *checked = json_object();

	J_FOREACH(listed, j_get(report, "files")) {
		const char *file = j_str(listed, "file");
		const char *fault =
			file && !json_object_get(checked, file) ? ignore_comment_fault(file) : NULL;

		j_set_bool(checked, either(file, ""), true);
		if (fault && (request->fix || request->diff))
			die("%s", fault);
		if (fault)
			notice("%s", fault);
	}
}

static struct audit_result audit_once(const struct request *request, struct probe_options options)
{
	json_auto_t *profile = profile_load(either(request->engine, "generic"));
	const struct services services = find_services(request, options);
	json_auto_t *models = deployment_models(request, profile);
	_cleanup_plan_ struct plan plan =
		deployment_plan_on(request, services.census, profile, models);
	json_t *report = pool_json(report_make(NULL, pool_json(json_array())));
	const struct audit audit = { &plan, &services, report, pool_json(json_array()) };

	j_set_str(report, "host", j_str(services.census, "host.name"));
	j_array(report, "services");
	adopt_built_backends(&services, request);
	services_add_plans(&services, request);
	audit_request(&audit);
	audit_rules(&audit);
	FOREACH_ITEM(service, services.list)
		list_unit(&audit, service->binding);
	add_containerfiles(&audit);
	if (services.list.n == 0 && request_states_size(request))
		audit_size(&audit);
	add_findings(&audit, audit.findings, NULL);
	audit_services(&audit);
	report_add_word_checks(report, &services, transcriber_url(&services));
	findings_finalize_edits(j_get(report, "findings"));
	report_merge_findings(report);
	summarize(&audit);
	check_ignore_comments(report, request);
	if (request->rule) {
		json_object_del(report, "unchecked");
		unchecked_add(report, "the other rules", NULL);
	}
	return (struct audit_result){ report, services };
}

static void check_rule_ids(const json_t *ids, const char *option)
{
	J_FOREACH_STR(id, ids)
		if (!rule_by_id(id) || rule_by_id(id)->judge.trial ||
		    (rule_by_id(id)->flags & RULE_LIVE))
			die("%s: audit has no rule \"%s\"; see \"tts-preflight explain\"", option,
			    id);
}

static int run_audit(struct request *request)
{
	check_rule_ids(request->rule, "--rule");
	check_rule_ids(request->ignore, "--ignore");
	if (request->fix && request->diff)
		die("--fix and --diff cannot be used together");
	if ((request->fix || request->diff) && !in_words("text json", output_format(request)))
		die("--fix and --diff do not support the %s format", output_format(request));
	if ((request->fix || request->diff) && request->container)
		die("--container: an existing container cannot be repaired; give the file or the --command that created it");
	adopt_owner(request);

	struct probe_options options = host_probe_options(request);

	options.names = streq(output_format(request), "text");
	deployment_validate(request, &options);
	if (request->fix || request->diff)
		return repair_run(request, options, audit_once);
	return report_output(request, audit_once(request, options).report);
}

const struct command audit_command = {
	.name = "audit",
	.summary = "Check your own Compose files, units and containers against this host",
	.operands = "[FILE|DIR]...",
	.options = { plan_options, host_options, audit_options, repair_options, container_options,
		     output_options },
	.run = run_audit,
	.common = "fix diff container command service device json",
	.unused = "port no-container " CONTAINER_SETTINGS,
	.why_unused =
		"the container's settings come from the audited files; use this option with check or generate",
};
