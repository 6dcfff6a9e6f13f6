/* tts-preflight audit */
#include "lib/formats/script.h"
#include "probes/files/audited.h"
#include "rules/checks/container/unit-access.h"
#include "rules/checks/udev/match.h"
#include "rules/image/build-target.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "src/commands/commands.h"
#include "src/deployment.h"
#include "src/output/output.h"
#include "src/output/report.h"

static const struct option_row audit_options[] = {
	{ "strict", OPTION_FLAG(strict), NULL, "fail on a warning or an unknown too" },
	{ "build-arg", OPTION_LIST(build_arg), "NAME=VALUE",
	  "an argument that the image's build is given" },
	{ "target", OPTION_TEXT(target), "STAGE", "the stage that is built (default: the last)" },
	{},
};

struct audit {
	const struct plan *plan;
	const json_t *files; /* see probes/files/audited.h */
	bool live;	     /* the census is of this machine */
	json_t *report;
	json_t *links; /* that the rules files will make */
	json_t *views; /* of the units */
};

static struct findings findings_in(const struct audit *a, const json_t *entry)
{
	return (struct findings){ j_get(a->report, "findings"), .file = j_str(entry, "file") };
}

/* Runs the rules for one file, which they find among the plan's observations under `key`. */
static void judge_file(const struct audit *a, struct plan plan, const json_t *entry,
		       const char *key, json_t *observed)
{
	json_auto_t *observations = json_pack("{sO}", key, observed);

	plan.observations = observations;
	plan.device = NULL;
	judge_into(&plan, RULE_AUDIT, findings_in(a, entry));
	judge_unit_access(&plan, findings_in(a, entry));
}

/* Lists a file in the report, with what it was taken to be for. */
static json_t *list_file(const struct audit *a, const json_t *entry, const char *kind,
			 const char *inferred)
{
	json_t *listed = j_add_object(j_array(a->report, "files"));

	j_set(listed, "file", j_get(entry, "file"));
	j_set_str(listed, "kind", kind);
	j_set_str(listed, "inferred", inferred);
	return listed;
}

static void audit_rules(const struct audit *a)
{
	static const struct accounts accounts = { audited_user, audited_group };

	J_FOREACH(entry, j_get(a->files, "rules")) {
		json_auto_t *rules = udev_parse(j_str(entry, "content"));

		udev_match(rules, a->plan->host.census);
		if (!j_true(entry, "beside")) {
			list_file(a, entry, "udev", NULL);
			judge_file(a, *a->plan, entry, "udev", rules);
		}
		/* What an installed file has done, if anything, the census shows. */
		if (!j_true(entry, "installed"))
			udev_foresee(rules, j_str(entry, "file"), a->plan->host.census,
				     a->live ? &accounts : NULL, a->links);
	}
}

static json_t *view_on_host(const struct audit *a, json_t *unit)
{
	json_t *view = view_make(unit, a->plan->host.service,
				 j_str(a->plan->host.census, "podman.version"));

	J_FOREACH(pass, j_get(view, "passes")) {
		const char *path = a->live ? pass_host_path(view, pass) : NULL;

		if (path)
			json_object_set_new(pass, "look", audited_path(path));
	}
	view_reach(view, a->plan->host.census, a->links);
	return view;
}

static void list_unit(const struct audit *a, const json_t *view)
{
	json_t *listed = list_file(a, j_get(view, "unit"), "unit", view_inference(view, a->plan));
	const json_t *target = json_array_get(j_get(view, "targets"), 0);

	j_set_str(listed, "device", device_id(j_get(target, "device")));
	j_set_str(listed, "backend", either(j_str(target, "backend"), j_str(view, "backend.name")));
	j_array(listed, "passes");
	J_FOREACH(pass, j_get(view, "passes"))
		if (!j_true(pass, "optional") ||
		    !(j_true(pass, "missing") || j_true(pass, "dropped")))
			json_array_append_new(
				j_array(listed, "passes"),
				json_pack("{sO so sO sO}", "option", j_get(pass, "option"), "value",
					  j_string(j_str(pass, "value") + j_true(pass, "optional")),
					  "file", j_get(pass, "file"), "line",
					  j_get(pass, "line")));
}

static void audit_units(const struct audit *a)
{
	const struct request *request = a->plan->request;
	bool all = json_array_size(request->operands) > 0 || request->unit, any_speech = false;
	bool asked = request->device || request->backend;

	J_FOREACH(unit, j_get(a->files, "units")) {
		json_auto_t *view = view_on_host(a, unit);

		if (all || view_passes_accelerator(view)) {
			any_speech |= j_true(view, "speech");
			json_array_append(a->views, view);
		}
	}
	J_FOREACH(view, a->views) {
		/* Among many units the command line is about the engine's, not its neighbors'. */
		bool ours = j_true(view, "speech") || j_true(view, "unit.named") ||
			    (!any_speech && view_passes_accelerator(view)) ||
			    json_array_size(a->views) == 1;
		struct plan plan = *a->plan;

		if (ours && request->engine)
			j_set_bool(view, "speech", true);
		plan.unit = j_str(view, "unit.name");
		view_intend(view, &plan, ours && asked);
		list_unit(a, view);
		judge_file(a, plan, j_get(view, "unit"), "unit", view);
	}
}

/* A new object: by directory, and under "" for them all, the one unit that could run an image. */
static json_t *units_by_directory(const struct audit *a)
{
	json_t *units = json_object();

	J_FOREACH(view, a->views) {
		const char *const keys[] = { path_parent(j_str(view, "unit.file")), "" };

		FOREACH_ROW(key, keys) {
			const json_t *rival = json_object_get(units, *key);

			if (!rival || j_true(view, "speech") > j_true(rival, "speech"))
				j_set(units, *key, view);
			else if (j_true(view, "speech") == j_true(rival, "speech"))
				json_object_set_new(
					units, *key,
					json_pack("{sb}", "speech", j_true(view, "speech")));
		}
	}
	return units;
}

static json_t *build_arguments(const struct request *request, const json_t *entry)
{
	json_t *arguments = json_object();

	json_object_update(arguments, j_get(entry, "arguments"));
	J_FOREACH_STR(given, request->build_arg) {
		json_auto_t *word = json_pack("{so}", "value", j_string(given));

		if (!script_assign(arguments, word))
			die("--build-arg: \"%s\" is not NAME=VALUE", given);
	}
	return arguments;
}

static void audit_containerfiles(const struct audit *a)
{
	json_auto_t *units = units_by_directory(a);
	bool alone = j_count(a->files, "containerfiles") + json_array_size(a->views) == 1;

	J_FOREACH(entry, j_get(a->files, "containerfiles")) {
		json_auto_t *arguments = build_arguments(a->plan->request, entry);
		json_auto_t *file = containerfile_parse(j_str(entry, "content"), arguments);
		const json_t *beside = json_object_get(units, path_parent(j_str(entry, "file")));
		struct image_hints hints = { a->plan->request->target,
					     beside ? beside : json_object_get(units, ""),
					     j_true(entry, "named") || alone };
		json_auto_t *image = image_intend(file, a->plan, &hints);

		if (!j_get(image, "last") && !j_get(file, "fault"))
			die("--target: %s has no stage \"%s\"", j_str(entry, "file"), hints.target);

		json_t *listed = list_file(a, entry, "containerfile", j_str(image, "inferred"));
		j_set_str(listed, "device", device_id(j_get(image, "device")));
		j_set(listed, "backend", j_get(image, "backend"));
		judge_file(a, *a->plan, entry, "containerfile", image);
	}
}

/* What was asked for may be impossible on this host, whatever the files say. */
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
	J_FOREACH(entry, j_get(a->files, "unreadable")) {
		out = findings_in(a, entry);
		out.rule = "unit.syntax";
		fix(unknown(&out, "not audited: %s", j_str(entry, "error")), "",
		    "mend that, or run the audit as an account that can read it");
	}
}

/* The plan's device and backend are those on which all the files agree. */
static void summarize(const struct audit *a)
{
	static const char *const keys[] = { "device", "backend" };
	json_t *plan = j_object(a->report, "plan");

	j_set_str(plan, "engine", a->plan->request->engine ? plan_engine(a->plan) : NULL);
	j_set_str(plan, "user", a->plan->host.user);
	FOREACH_ROW(key, keys) {
		json_auto_t *values = json_array();

		J_FOREACH(listed, j_array(a->report, "files"))
			j_add_once(values, j_str(listed, *key));
		j_set_str(plan, *key, json_array_size(values) == 1 ? j_at(values, 0) : NULL);
	}
	if (j_count(a->report, "files") == 0)
		j_set_str(
			a->report, "hint",
			text("No installed unit of %s passes a GPU or NPU. To audit files, name them.",
			     either(a->plan->host.user, "root")));
}

/* Where the command line names no account, the folder that a unit is installed in does. */
static void adopt_owner(struct request *request)
{
	if (request->rootful || request->census)
		return;
	J_FOREACH_STR(operand, request->operands)
		request->user = request->user ?: audited_owner(operand);
}

static json_t *find_files(const struct request *request, const char *user)
{
	json_auto_t *search = request->census ? NULL : quadlet_search(user);

	if (json_array_size(request->operands) > 0)
		return audited_files(request->operands, search);
	if (!search)
		die("a saved census holds no units; name the files to audit");
	return audited_installed(search, request->unit);
}

static int run_audit(struct request *request)
{
	static const char *const needless[] = { "vulkan", "xrt", "tenants" };
	json_auto_t *skip = json_array();

	adopt_owner(request);

	struct probe_options options = host_probe_options(request);

	json_array_extend(skip, options.skip);
	FOREACH_ROW(probe, needless)
		j_add_str(skip, *probe);
	options.skip = skip;

	deployment_tidy(request, &options);

	json_auto_t *profile = profile_load(either(request->engine, "generic"));
	json_auto_t *files = find_files(request, options.user);
	json_auto_t *census = host_census(request, &options);
	_cleanup_plan_ struct plan plan = deployment_plan_on(request, census, profile, NULL);
	json_auto_t *findings = json_array(), *report = report_make(NULL, findings);
	json_auto_t *links = json_object(), *views = json_array();
	struct audit audit = { &plan, files, !request->census, report, links, views };

	audit_request(&audit);
	audit_rules(&audit);
	audit_units(&audit);
	audit_containerfiles(&audit);
	summarize(&audit);
	return report_output(request, report);
}

const struct command audit_command = {
	.name = "audit",
	.summary = "Check your own Quadlet units, Containerfiles and udev rules against this host",
	.operands = "[FILE|DIR]...",
	.options = { plan_options, host_options, audit_options, container_options, output_options },
	.run = run_audit,
};
