#include "src/services/judge.h"

#include "lib/formats/shell/script.h"
#include "lib/formats/yaml.h"
#include "lib/quote.h"
#include "rules/answer.h"
#include "rules/container/compose/compose.h"
#include "rules/judge.h"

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

struct build_file *build_file_describe(const json_t *entry, const struct service *service,
				       const struct services *services,
				       const struct request *request, bool named)
{
	json_t *parsed = pool_json(containerfile_parse(j_str(entry, "content"),
						       pool_json(build_arguments(request, entry))));
	struct build_file *file =
		POOL_NEW(struct build_file, services->census, &services->intent,
			 either(request->target, j_str(entry, "target")),
			 service ? service->binding : NULL, named, j_get(entry, "requirements"));

	file->path = j_str(entry, "file");
	file->image = pool_json(image_describe(parsed, file));
	if (!j_get(file->image, "last") && !j_get(parsed, "fault"))
		die("%s%s has no stage \"%s\"", request->target ? "--target: " : "",
		    j_str(entry, "file"), file->stage);
	return file;
}

void found_unreadable(json_t *findings, const json_t *entry)
{
	struct findings out = { findings, "unit.syntax", .file = j_str(entry, "file") };

	fix(unknown(&out, "not audited: %s", j_str(entry, "error")), "",
	    "fix that error, or run the audit as a user who can read the file");
}

static json_t *judge_alone(const struct service *service)
{
	const struct container *container = service_definition(service);
	bool defined = container && container->format;
	json_t *findings = pool_json(json_array());

	judge_into(&(struct subject){ service->plan, defined ? service->binding : NULL,
				      .service = service },
		   (struct findings){ findings, .file = defined ? container->origin.file : NULL });
	FOREACH_ITEM(file, service->builds)
		judge_into(&(struct subject){ .build = file },
			   (struct findings){ findings, .file = file->path });
	return findings;
}

static const json_t *start_of(struct service *service)
{
	if (!service->start) {
		const json_t *findings = judge_alone(service);

		findings_mark_obsolete(findings);
		service->start =
			json_object_get(pool_json(answers_of(findings)), question_starts.key);
	}
	return service->start;
}

/*
 * Adds a finding if another service of the Compose project may not start, because "compose up"
 * aborts if any service cannot be pulled or created.
 */
static void note_project(json_t *findings, const struct service *service)
{
	struct findings out = { findings, "runtime.start" };

	FOREACH_ITEM(other, service->group->members)
		if (other != service && !j_is(start_of(other), "answer", "yes")) {
			json_t *finding = found(
				&out, j_is(start_of(other), "answer", "no") ? "warn" : "skip",
				"Compose starts this service together with %s, which may not start: %s",
				service_definition(other)->name,
				either(j_str(start_of(other), "summary"),
				       "its start was not checked"));

			if (j_is(finding, "status", "warn"))
				fix_command(
					fix(finding, "",
					    "fix that service too; this command shows how"),
					"tts-preflight audit --service %s %s",
					shell_quote(service_definition(other)->name),
					shell_join(j_get(service_definition(other)->source.project,
							 "files")));
			leaves_open(finding);
			return;
		}
}

/*
 * Warns about each depends_on service that may not start. try runs its copy without the
 * dependencies, so a successful copy proves nothing about them.
 */
static void note_dependencies(json_t *findings, const struct service *service)
{
	struct findings out = { findings, "try.start" };
	const json_t *needed = yaml_get(
		compose_service_of(service_definition(service)->source.document), "depends_on");

	FOREACH_ITEM(other, service->group->members) {
		const char *name = service_definition(other)->name;

		if ((json_object_get(j_get(needed, "members"), name) ||
		     j_find(j_get(needed, "items"), "value", name)) &&
		    !service_seems_to_run(other) && !j_is(start_of(other), "answer", "yes"))
			j_set_bool(warn(&out, "it depends on %s, which was not tried: %s", name,
					either(j_str(start_of(other), "summary"),
					       "its start was not checked")),
				   "contradicted", true);
	}
}

json_t *service_judge(const struct service *service)
{
	json_t *findings = judge_alone(service);

	if (j_is(j_find(findings, "rule", "runtime.start"), "status", "pass") &&
	    service_definition(service)->source.project)
		note_project(findings, service);
	if (service->instance.trial && service_definition(service)->source.project)
		note_dependencies(findings, service);
	return findings;
}
