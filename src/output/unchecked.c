#include "src/output/unchecked.h"

#include "lib/quote.h"
#include "rules/plan/container.h"

static json_t *add_entry(json_t *report, const char *what, const char *command)
{
	json_t *entry = j_add_object(j_array(report, "unchecked"));

	j_set_str(entry, "what", what);
	j_set_str(entry, "command", command);
	return entry;
}

void unchecked_add(json_t *report, const char *what, const char *command)
{
	add_entry(report, what, command);
}

static const char *option(const char *name, const char *value)
{
	return value ? text(" --%s %s", name, shell_quote(value)) : "";
}

static const char *whose(const struct host *host)
{
	return host->user ? option("user", host->user) : " --rootful";
}

static const char *verify_command(const struct binding *binding)
{
	const char *unit = binding->container->name;

	if (!binding->container->service)
		return text(
			"tts-preflight verify%s",
			option("container", either(binding->container->instance.value, "NAME")));
	if (j_get(binding->container->parsed, "starter"))
		unit = j_str(binding->container->parsed, "starter.name");
	if (!binding->host->runtime->containers && !binding->container->entrypoint.written)
		return text("tts-preflight verify%s --pid PID --url URL",
			    option("device", device_id(binding_device(binding))));
	return text("tts-preflight verify%s%s", whose(binding->host),
		    option("unit", streq(unit, DEFAULT_UNIT) ? NULL : unit));
}

static const char *probe_command(const struct binding *binding, const char *engine)
{
	const struct backend *backend = binding_backend(binding);

	return text("tts-preflight --probe-image%s%s%s%s%s", whose(binding->host),
		    option("engine", engine), option("backend", backend ? backend->name : NULL),
		    option("device", device_id(binding_device(binding))),
		    option("image", setting_text(&binding->container->image)));
}

static bool has_finding(const json_t *report, const char *rule)
{
	return j_find(j_get(report, "findings"), "rule", rule);
}

void unchecked_add_engine(json_t *report, const struct binding *binding, const char *engine)
{
	if (binding_device(binding) && binding->host->runtime->containers &&
	    !has_finding(report, "image.probe")) {
		/* The probe asks what a speech engine would, which says little of another job. */
		const char *probe =
			!binding->host->runtime->daemon &&
					(binding->speech || engine || binding_is_planned(binding)) ?
				probe_command(binding, engine) :
				NULL;
		json_t *entry = add_entry(report, "the image", probe);

		j_set_str(entry, "option",
			  probe && binding_is_planned(binding) ? "--probe-image" : NULL);
	}
	add_entry(report, "the running service", verify_command(binding));
}

void unchecked_add_model(json_t *report, const struct plan *plan)
{
	FOREACH_ITEM(mount, plan_container(plan, NULL)->mounts)
		if (startswith(mount->source, PLACEHOLDER_DIRECTORY)) {
			j_set_str(add_entry(report, "the model", NULL), "option", "--model");
			return;
		}
}

void unchecked_add_findings(json_t *report)
{
	j_array(report, "unchecked");
	J_FOREACH(finding, j_get(report, "findings"))
		if (j_is(finding, "status", "unknown") || j_get(finding, "settled_by"))
			j_set_str(add_entry(report, j_str(finding, "message"),
					    j_str(finding, "settled_by")),
				  "rule", j_str(finding, "rule"));
}
