#include "rules/container/commands.h"

#include "lib/quote.h"
#include "rules/plan/plan.h"

static const char *option(const char *name, const char *value)
{
	return value ? text(" --%s %s", name, shell_quote(value)) : "";
}

static const char *account_option(const struct host *host)
{
	return host->user ? option("user", host->user) : " --rootful";
}

const char *client_command(const struct host *host)
{
	return text("%s%s", host->user ? "" : "sudo ", host->runtime->name);
}

const char *verify_command_for(const struct binding *binding)
{
	const char *unit = binding->container->name;

	if (!binding->container->service)
		return text(
			"tts-preflight verify%s",
			option("container", either(binding->container->instance.value, "NAME")));
	if (binding->container->source.starter)
		unit = j_str(binding->container->source.starter, "name");
	if (!binding->host->runtime->containers && !binding->container->entrypoint.written)
		return text("tts-preflight verify%s --pid PID --url URL",
			    option("device", device_id(binding_device(binding))));
	return text("tts-preflight verify%s%s", account_option(binding->host),
		    option("unit", streq(unit, DEFAULT_UNIT) ? NULL : unit));
}

const char *probe_command_for(const struct binding *binding, const char *engine)
{
	const struct backend *backend = binding_backend(binding);
	const struct runtime *runtime = binding->host->runtime;
	const char *program = container_program(binding->container);
	const char *choice =
		text("%s%s%s%s", account_option(binding->host), option("engine", engine),
		     option("backend", backend ? backend->name : NULL),
		     option("device", device_id(binding_device(binding))));

	if (!runtime->containers)
		return text("tts-preflight%s%s",
			    option("python", in_globs("*/bin/*", program) ?
						     path_parent(path_parent(program)) :
						     "VENV"),
			    choice);
	return text("tts-preflight --probe-image%s%s%s",
		    option("runtime", runtime->daemon ? runtime->name : NULL), choice,
		    option("image", setting_text(&binding->container->image)));
}

static const char *try_command_for(const struct binding *binding)
{
	const struct container *container = binding->container;
	const struct source *source = &container->source;

	if (binding_is_planned(binding))
		return "tts-preflight try, with the same options";
	if (source->project && !source->starter)
		return text("tts-preflight try%s %s", option("service", source->compose_service),
			    shell_join(j_get(source->project, "files")));
	if (!container->service && !source->starter)
		return "tts-preflight try --command LINE";
	return text("tts-preflight try%s %s", account_option(binding->host),
		    shell_quote(either(j_str(source->starter, "file"), source->file)));
}

const char *follow_up_command(const struct service *service, const struct question *question)
{
	if (!service->binding || !service->binding->container->format)
		return "tts-preflight verify --pid PID --url URL";
	if (service->instance.observed || service->instance.trial ||
	    service_seems_to_run(service) || service->binding->container->source.state)
		return verify_command_for(service->binding);
	return try_command_for(service->binding);
}
