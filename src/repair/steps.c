#include "src/repair/steps.h"

#include "lib/edit/source.h"
#include "lib/quote.h"
#include "rules/container/commands.h"
#include "rules/container/format.h"
#include "rules/image/build-target.h"
#include "src/output/report-text.h"

bool definition_is_edited(const struct service *service)
{
	const struct container *container = service_definition(service);

	J_FOREACH_STR(file, source_files(&container->source))
		if (source_is_edited(source_named(file)))
			return true;
	return source_is_edited(source_named(container->origin.file));
}

static void add_step(json_t *steps, const char *summary, const json_t *commands)
{
	json_t *step = j_find(steps, "summary", summary) ?: j_add_object(steps);

	j_set_str(step, "summary", summary);
	j_array(step, "commands");
	J_FOREACH_STR(command, commands)
		j_add_once(j_array(step, "commands"), command);
}

static void add_command(json_t *steps, const char *summary, const char *command)
{
	add_step(steps, summary, pool_json(json_pack("[o]", j_string(command))));
}

static bool build_is_edited(const struct service *service)
{
	FOREACH_ITEM(file, service->builds) {
		const char *name;
		json_t *content;

		if (source_is_edited(source_named(file->path)))
			return true;
		json_object_foreach((json_t *)file->requirements, name, content)
			if (source_is_edited(source_named(name)))
				return true;
	}
	return false;
}

static const char *compose_up_command(const struct service *service)
{
	const struct source *source = &service_definition(service)->source;
	json_auto_t *words = json_array();

	J_FOREACH_STR(file, j_get(source->project, "files")) {
		j_add_str(words, "-f");
		j_add_str(words, file);
	}
	return text("%s compose %s up -d %s%s", client_command(service->host), shell_join(words),
		    build_is_edited(service) ? "--build " : "",
		    shell_quote(source->compose_service));
}

static void add_restart(json_t *steps, const struct service *service, const json_t *applied)
{
	const struct container *container = service_definition(service);
	const char *manager = service->host->user ? "systemctl --user" : "sudo systemctl";
	bool fixed = false;

	J_FOREACH(fix, applied)
		fixed |= j_has(j_get(fix, "services"), service->name);
	if (!fixed)
		return;
	if (container->service)
		add_command(
			steps,
			j_false(container->source.document, "installed") ?
				"copy the changed units to where they are installed, and restart them" :
				"restart the changed services",
			text("%s daemon-reload && %s restart %s", manager, manager,
			     shell_quote(container->service)));
	else if (container->source.project)
		add_command(steps, "recreate the changed services", compose_up_command(service));
}

static void add_activation(json_t *steps, const json_t *listed)
{
	const char *file = j_str(listed, "file");

	if (j_is(listed, "kind", "udev") && source_is_edited(source_named(file)))
		add_command(
			steps, text("have udev apply %s, once it is in /etc/udev/rules.d", file),
			"sudo udevadm control --reload && sudo udevadm trigger --settle -s drm -s accel");
}

static const char *describe_remaining(const json_t *finding)
{
	static const struct {
		const char *key, *reason;
	} reasons[] = {
		{ "choice", " (not applied, because it needs your decision)" },
		{ "host-first", " (make the change on the host first, and then run --fix again)" },
		{ "not-editable",
		  " (not applied, because the setting is shared, generated or in a form that cannot be edited)" },
	};
	const char *reason = "";

	FOREACH_ROW(row, reasons)
		if (j_is(finding, "fix.manual", row->key))
			reason = row->reason;
	return text("%s%s%s [%s]", finding_location(finding), j_show(finding, "fix.summary"),
		    reason, j_show(finding, "rule"));
}

json_t *steps_left(const struct audit_result *result, const json_t *applied)
{
	json_t *steps = pool_json(json_array());

	J_FOREACH(finding, j_get(result->report, "findings"))
		if (in_words("fail warn", j_str(finding, "status")) &&
		    !j_get(finding, "obsoleted_by"))
			add_step(steps, describe_remaining(finding),
				 j_get(finding, "fix.commands"));
	J_FOREACH(listed, j_get(result->report, "files"))
		add_activation(steps, listed);
	J_FOREACH(fix, applied)
		if (j_has(j_get(fix, "needs"), "rebuild"))
			add_step(steps, "build the image again", NULL);
	FOREACH_ITEM(service, result->services.list)
		add_restart(steps, service, applied);
	return steps;
}
