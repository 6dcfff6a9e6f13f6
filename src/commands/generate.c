/* tts-preflight generate: writes the files of a deployment, or prints one of them. */
#include "lib/file.h"
#include "lib/formats/compose/project.h"
#include "lib/template.h"
#include "rules/container/format.h"
#include "rules/judge.h"
#include "rules/plan/build.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "src/commands/commands.h"
#include "src/output/output.h"
#include "src/output/report-text.h"
#include "src/planning.h"
#include "src/saved/record.h"
#include "src/saved/secrets.h"
#include "src/surroundings.h"
#include "src/writers/cdi.h"
#include "src/writers/changes.h"
#include "src/writers/directory.h"
#include "src/writers/dropin.h"
#include "src/writers/kept.h"
#include "src/writers/values.h"

#define BUILD_PARTS "cmake pip build-packages run-packages containerfile"
#define UNIT_PARTS "quadlet compose service"
/* The rules that fail when the container's name or a port is already in use. */
#define CONFLICTS "unit.name unit.ports"

static const struct option_row generate_options[] = {
	OPTION_HEADING("Writing"),
	{ "output-dir", OPTION_TEXT(output_dir), "DIR", "write all the files to this directory" },
	{ "print", OPTION_CHOICE(print),
	  "quadlet|compose|service|devices|dropin|udev|cdi|config|cmake|pip|build-packages|run-packages|containerfile",
	  "print one part instead" },
	{ "diff", OPTION_FLAG(diff), NULL, "show what would change in DIR, and write nothing" },
	{ "service", OPTION_LIST(service), "NAME",
	  "the service to use, if --from defines several" },
	{ "force", OPTION_FLAG(force), NULL,
	  "write despite failed checks; overwrite edited files" },
	{},
};

/*
 * The files that generate writes. `name` is the template value that holds the file's name. If that
 * value is null, the file is not written.
 */
static const struct {
	const char *name, *part;
	const char *wanted; /* Template value that is false if the file would be empty. */
} generated[] = {
	{ "quadlet_file", "quadlet" },
	{ "service_file", "service" },
	{ "compose_file", "compose" },
	{ "rules_file", "udev", "has_rules_file" },
	{ "build_file", "build.env", "has_build_file" },
	{ "config_file", "config" },
	{ "record_file", "record" },
	{ "install_file", "install" },
};

static const struct {
	const char *part, *template;
} templates[] = {
	{ "quadlet", "quadlet/container" },
	{ "compose", "compose/compose" },
	{ "devices", "quadlet/devices" },
	{ "dropin", "quadlet/dropin" },
	{ "udev", "udev/rules" },
	{ "cmake", "build/cmake" },
	{ "pip", "build/pip" },
	{ "build-packages", "build/build-packages" },
	{ "run-packages", "build/run-packages" },
	{ "containerfile", "build/containerfile" },
	{ "build.env", "build/build.env" },
	{ "install", "install/install.sh.in" },
};

static const char *render_generated(const struct plan *plan, const char *part, const json_t *values)
{
	struct buffer b;

	if (streq(part, "service"))
		return template_file(
			plan->host.runtime->daemon ? "compose/service" : "service/bare", values);
	FOREACH_ROW(row, templates)
		if (streq(row->part, part))
			return template_file(row->template, values);
	if (!j_get(values, part))
		die("%s has no configuration file", j_str(values, "engine"));
	j_print(buffer_begin(&b), j_get(values, part));
	return buffer_end(&b);
}

static const char *render(const struct plan *plan, const char *part, const json_t *values)
{
	const char *content = render_generated(plan, part, values);
	const json_t *kept = plan->request->kept;

	if (!j_is(kept, "format", part))
		return content;
	return streq(part, "compose") ? kept_merge_compose(content, kept) :
					kept_merge_unit(content, kept);
}

static void require_unambiguous_device(const struct plan *plan)
{
	json_auto_t *usable = json_array();

	FOREACH_CANDIDATE(c, plan)
		if (!c->obstacle)
			json_array_append(usable, (json_t *)c->device);
	if (plan->device && !plan->request->device && json_array_size(usable) > 1)
		die("%s can use several devices, so choose one with --device: %s; check recommends %s",
		    plan_engine(plan), device_labels(usable), device_id(plan->device));
}

/* Exits if the plan cannot produce `part`, a value of --print. NULL means all files. */
static void refuse_part(const struct plan *plan, const char *part)
{
	const struct runtime *runtime = plan->host.runtime;
	const char *edition = j_str(host_runtime_facts(&plan->host), "edition");
	bool quadlet = runtime->format == &quadlet_format, starts = !part || streq(part, "service");

	if ((in_words("quadlet devices dropin", part) && !quadlet) ||
	    (streq(part, "service") && quadlet) || (streq(part, "compose") && !runtime->containers))
		die("--print %s and --runtime %s cannot be used together", part, runtime->name);
	if (streq(part, "pip") && !j_get(plan->profile, "framework"))
		die("%s uses neither PyTorch nor ONNX Runtime; --print cmake gives its build flags",
		    plan_engine(plan));
	if (streq(part, "pip") && plan->backend && !build_pip_arguments(plan))
		die("no known wheel of %s supports %s and its driver",
		    j_str(plan->profile, "framework"), device_label(plan->device));
	if (starts && !runtime->containers && !plan_names_program(plan))
		die("without a container, the unit needs the engine's program; give --entrypoint or --exec");
	if (starts && in_words("snap desktop", edition))
		die("a systemd unit cannot start Compose with the %s edition of Docker; use --print compose to get only the Compose file",
		    edition);
}

static bool stops_the_plan(const json_t *finding, const struct request *request)
{
	const char *rule = j_str(finding, "rule");
	bool installs = !request->print && !request->diff;

	return j_is(finding, "status", "fail") &&
	       ((rule_by_id(rule)->flags & RULE_PLAN) || (installs && in_words(CONFLICTS, rule)));
}

/*
 * Prints the problems that install.sh will not fix. Returns false if one of them prevents writing
 * the files.
 */
static bool print_findings(const json_t *findings, const struct request *request)
{
	bool building = in_words(BUILD_PARTS " cdi", request->print), possible = true;

	J_FOREACH(finding, findings) {
		const char *rule = j_str(finding, "rule");
		bool lasting = in_words("fail warn", j_str(finding, "status")) &&
			       !is_fixed_by_install(finding) && !startswith(rule, "load.");

		if (stops_the_plan(finding, request) || streq(rule, "engine.arch") ||
		    (lasting && !building))
			finding_print(stderr, finding, NULL);
		possible &= !stops_the_plan(finding, request);
	}
	return possible;
}

static void print_warnings(const struct plan *plan, const json_t *values)
{
	const char *part = either(plan->request->print, "quadlet");

	if (in_words(UNIT_PARTS, part) && j_get(values, "placeholders"))
		notice("warning: no --model was given, so the unit mounts the placeholder %s",
		       j_join(j_get(values, "placeholders"), " and "));
	if (in_words(UNIT_PARTS, part) && j_true(values, "exec_missing"))
		notice("warning: %s has no default command line; give one with --exec",
		       plan_engine(plan));
	if (in_words(UNIT_PARTS, part) && plan_listens_everywhere(plan))
		notice("warning: on the host's network, %s listens on every address, at port %lld",
		       plan_engine(plan), (long long)plan_engine_port(plan));
	if (in_words("quadlet service dropin", part) && !plan->request->self_path &&
	    !j_get(plan->host.census, "host.tool_path"))
		notice("warning: the unit's ExecStartPre= check expects this program at " DEFAULT_SELF_PATH
		       "; install it there, or give --self-path");
	if (j_true(plan->host.census, "redacted") && !in_words(BUILD_PARTS, part))
		notice("warning: the census is redacted, so the names and UUIDs in the output are not the real ones");
	if (in_words(UNIT_PARTS, plan->request->print) && j_count(values, "private_files") > 0)
		notice("warning: secrets are not printed; the unit reads them from %s, which only --output-dir writes",
		       j_join(j_get(values, "private_files"), " and "));
	J_FOREACH_STR(line, j_get(values, "must_go"))
		notice("warning: a drop-in cannot override this line, so remove it by hand: %s",
		       line);
	if (in_words("quadlet udev", part) && j_true(values, "drops_uaccess"))
		notice("warning: user %s has no private group to hold the ACL, so the udev rule removes the uaccess tag, and a local login no longer grants access to the device",
		       plan->host.user);
}

static json_t *render_files(const struct plan *plan, const json_t *values)
{
	json_t *files = json_object();

	FOREACH_ROW(file, generated)
		if (j_get(values, file->name))
			j_set_str(files, j_str(values, file->name),
				  file->wanted && !j_true(values, file->wanted) ?
					  NULL :
					  render(plan, file->part, values));
	json_object_update(files, j_get(values, "private_texts"));
	j_set_str(files, text("%s" KEPT_SUFFIX, plan->unit), record_private_part(plan->request));
	J_FOREACH_STR(obsolete, j_get(values, "obsolete_files"))
		json_object_set_new(files, obsolete, json_null());
	return files;
}

/* Exits if the output would overwrite the file that is being converted, even with --force. */
static void protect_source(const struct request *request, const json_t *states)
{
	J_FOREACH(file, states)
		if (request->source && !j_is(file, "state", "same") &&
		    streq(real_path(request->source),
			  real_path(text("%s/%s", request->output_dir, j_show(file, "name")))))
			die("%s would be overwritten; give another --output-dir", request->source);
}

/*
 * Exits if the output would disturb the user's own Compose project. Compose reads only one of the
 * standard file names in a directory, and merges any override file into it.
 */
static void protect_compose_project(const char *directory, bool writes_dot_env)
{
	json_auto_t *names = j_split(COMPOSE_FILES " " COMPOSE_OVERRIDES, " ");
	bool ours = path_exists(text("%s/" INSTALL_SCRIPT, directory)) &&
		    path_exists(text("%s/compose.yaml", directory));

	J_FOREACH_STR(name, names)
		if (!ours && !streq(name, "compose.yaml") &&
		    path_exists(text("%s/%s", directory, name)))
			die("a new compose.yaml in %s would change how Compose reads your %s; give another --output-dir",
			    directory, name);
	/*
	 * Not even --force overwrites the user's .env, which may hold the only copy of a password.
	 */
	if (writes_dot_env && path_exists(text("%s/.env", directory)) &&
	    !directory_has_generated(directory, ".env"))
		die("%s/.env was not written by tts-preflight, and would be overwritten; give another --output-dir",
		    directory);
}

static bool starts_from(const struct request *request, const char *directory)
{
	const char *record = request->from ? record_find(request->from) : NULL;

	return record && streq(real_path(path_parent(record)), real_path(directory));
}

static void write_files(const struct plan *plan, const json_t *values)
{
	const struct request *request = plan->request;
	const char *directory = request->output_dir;
	json_auto_t *files = render_files(plan, values);
	const struct generated_files batch = { directory, files, j_get(values, "private_files"),
					       .secrets_taken = starts_from(request, directory) };
	json_auto_t *states = directory_prepare(&batch);
	json_auto_t *document =
		json_pack("{si so sb sb sO so so}", "schema_version", SCHEMA_VERSION, "directory",
			  j_string(directory), "changed", false, "written", !request->diff, "files",
			  states, "options",
			  record_changes(text("%s/%s", directory, j_str(values, "record_file")),
					 j_get(values, "record")),
			  "not_carried", json_incref(request->not_carried) ?: json_array());

	J_FOREACH(file, states)
		if (!j_is(file, "state", "same"))
			j_set_bool(document, "changed", true);
	j_set_str(document, "heading",
		  text("%s on %s%s%s", plan_engine(plan), plan->backend->title,
		       plan->device ? " with " : "",
		       plan->device ? device_label(plan->device) : ""));
	secrets_register_generated(directory);
	if (request->diff) {
		j_set_str(document, "diff", changes_diff(&batch, states));
	} else {
		protect_source(request, states);
		if (j_get(values, "compose_file"))
			protect_compose_project(directory, j_get(values, "references_file"));
		directory_write(&batch, request->force);
	}
	output_document(request, &(struct printer){ changes_print }, document);
}

static void print_retirement(const struct request *request)
{
	if (request->retirement && !request->print && !request->diff)
		notice("%s", request->retirement);
}

static bool drops_essentials(const struct request *request)
{
	J_FOREACH(entry, request->not_carried)
		if (j_true(entry, "needs_force"))
			return true;
	return false;
}

/*
 * Prints a CDI spec. The spec only lists a device's nodes, so it is printed even if the engine
 * lacks memory or permission.
 */
static int print_cdi(const struct plan *plan)
{
	require_unambiguous_device(plan);
	if (!plan->backend) {
		print_findings(pool_json(judge_plan(plan)), plan->request);
		return EXIT_FAILURE;
	}
	output_text(plan->request, cdi_spec_text(plan));
	return EXIT_SUCCESS;
}

static int run_generate(struct request *request)
{
	struct probe_options options = host_probe_options(request);
	const char *part = request->print;

	if (!part && !request->output_dir && request->from && record_find(request->from))
		request->output_dir = path_parent(record_find(request->from));
	if (!part && !request->output_dir)
		die("generate needs --output-dir DIR or --print PART");
	if (!in_words(part ? "text" : "text json", output_format(request)))
		die("generate%s does not support the %s format", part ? " --print" : "",
		    output_format(request));
	options.focus = true;
	/* A CDI spec is generated at boot, before Podman or Docker can be queried. */
	if (streq(part, "cdi")) {
		options.skip_podman_version = true;
		options.docker = DOCKER_NOT_QUERIED;
	}

	_cleanup_plan_ struct plan plan = deployment_plan(request, &options);
	refuse_part(&plan, part);
	if (streq(part, "cdi"))
		return print_cdi(&plan);
	surroundings_observe_plan(&plan, false);

	json_auto_t *findings = judge_plan(&plan);
	require_unambiguous_device(&plan);
	if (!print_findings(findings, request) && !request->force) {
		print_retirement(request);
		notice("nothing was written; --force writes the files anyway");
		return EXIT_FAILURE;
	}
	if (!request->force && !request->diff && (!part || in_words(UNIT_PARTS, part)) &&
	    drops_essentials(request)) {
		changes_print_not_carried(stderr, request->not_carried);
		notice("nothing was written, because without the settings marked above the service would be less isolated or unreachable; use --force to drop them");
		return EXIT_FAILURE;
	}
	if (j_true(request->kept, "private") && j_is(request->kept, "format", part))
		die("--print would show private settings from your file; use --output-dir, which writes them to files that only the owner can read");
	if (!plan_force(&plan)) {
		notice("nothing was written: no device was selected, and even --force needs one");
		return EXIT_FAILURE;
	}

	json_auto_t *values = template_values(&plan);
	if (streq(part, "dropin"))
		json_object_set_new(values, "must_go", dropin_leftovers(&plan));
	json_object_set_new(values, "record", record_make(&plan));
	if (part) {
		output_text(request, render(&plan, part, values));
		if (in_words(UNIT_PARTS, part))
			changes_print_not_carried(stderr, request->not_carried);
	} else {
		write_files(&plan, values);
	}
	print_warnings(&plan, values);
	print_retirement(request);
	return EXIT_SUCCESS;
}

const struct command generate_command = {
	.name = "generate",
	.summary = "Write the unit or Compose file, udev rule and install script",
	.options = { generate_options, plan_options, host_options, container_options, voice_options,
		     output_options },
	.run = run_generate,
	.common = "engine device model output-dir from diff runtime",
};
