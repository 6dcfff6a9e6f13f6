/* What the profile tells about an engine's code, its data and its speech, without running it. */
#include "rules/checks/container/advice.h"
#include "rules/container/exposure.h"
#include "rules/container/local-image.h"
#include "rules/container/port.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "rules/service/service.h"
#include "rules/user-files.h"

static void judge_processor(const struct service *service, struct findings *out)
{
	const struct binding *binding = service->binding;

	if (binding && binding->server && backend_is(binding->backend, "cpu") &&
	    maps_accelerator(binding))
		fix(leaves_open(warn(
			    at_origin(out, binding->backend_reason.origin),
			    "a GPU is passed to the container, but %s runs on the CPU, according to %s",
			    j_show(binding->server, "name"),
			    either(binding->backend_reason.text, "--backend"))),
		    "",
		    "use an image with GPU support and select the GPU in the server's options, or remove the device");
	else if (service->binding && service->binding->container->format &&
		 !service_wants_device(service) && !binding_may_take_any_gpu(service->binding))
		does_not_apply(skip(out, "it runs on the CPU, and needs no code for a GPU or NPU"));
}

static bool runs_published_image(const struct service *service)
{
	const struct container *container = service_definition(service);

	return container && service->profile && container->runtime->containers &&
	       !container->source.build && !container->source.state &&
	       j_is(profile_of_image(container->image.value), "name",
		    j_str(service->profile, "name"));
}

static bool command_has_option(const struct container *container, const char *option)
{
	FOREACH_ITEM(word, container->command)
		if (!word->value || startswith(word->value, option))
			return true;
	return false;
}

static void fail_without_model(const struct service *service, const char *option,
			       struct findings *out)
{
	const struct container *container = service_definition(service);
	const json_t *role = json_array_get(j_get(service->profile, "models"), 0);
	json_t *finding = fail(at_origin(out, &container->image.origin),
			       "the command line has no %s, without which %s exits at once", option,
			       j_str(service->profile, "name"));

	if (service->plan && service->plan->request->exec)
		fix(finding, "",
		    "--exec replaces the whole command line; to add to it, give each word by --arg");
	fix_change(finding, service->binding, SETTING_ARGUMENT,
		   text("%s %s", option, either(j_str(role, "default"), "NAME")), NULL);
}

static void judge_model(const struct service *service, struct findings *out)
{
	const struct container *container = service_definition(service);
	const char *option = j_str(service->profile, "model_option");

	if (!runs_published_image(service))
		return;
	if (option &&
	    is_same_repository(container->image.value, j_str(service->profile, "image")) &&
	    !container->incomplete && !container->entrypoint.written &&
	    !command_has_option(container, option) &&
	    !container_adds_option(container, service->profile, option))
		fail_without_model(service, option, out);
	if (!j_true(service->profile, "model_in_image"))
		return;
	FOREACH_ITEM(mount, container->mounts)
		if (contains(mount->target, "model") ||
		    in_words("/app /app/api /app/api/src", mount->target))
			return;
	pass(out, "the image contains the model");
}

#define USUAL_SERVER_PORTS "80 3000 5000 5002 7860 8000 8080 8880 10200"

/* The only published port may be for a debugger or for metrics, while a proxy leads to the engine.
 */
static bool is_meant_for_engine(const struct container *container, int64_t port)
{
	const struct port *published = container->ports.items[0];

	FOREACH_ITEM(given, container->options)
		if (in_words("label expose", given->option) &&
		    contains(given->setting.value, text("%lld", (long long)port)))
			return false;
	return container->ports.n == 1 &&
	       (published->host_port == port ||
		in_words(USUAL_SERVER_PORTS, text("%lld", (long long)published->container_port)));
}

/* The image may be run only for its web interface, which is no fault. */
static bool is_web_ui_port(const json_t *profile, int64_t port)
{
	return j_find_int(j_get(profile, "web_ui_ports"), "", port);
}

static void judge_listener(const struct service *service, struct findings *out)
{
	const struct container *container = service_definition(service);

	if (!runs_published_image(service) || container->ports.n == 0 || container->incomplete ||
	    container->entrypoint.written || container->network.written || container->pod.written)
		return;

	int64_t port = container_engine_port(container, service->profile);
	const json_t *exposed = j_get(service->binding->surroundings.seen, "image.ports");

	FOREACH_ITEM(published, container->ports)
		if (port < 0 || published->container_port < 0 ||
		    is_web_ui_port(service->profile, published->container_port) ||
		    j_has(exposed, text("%lld/tcp", (long long)published->container_port)) ||
		    (published->container_port <= port &&
		     port <= published->container_port + published->last_host_port -
				     published->host_port))
			return;

	struct port corrected = *container->ports.items[0];

	corrected.container_port = port;
	corrected.last_host_port = corrected.host_port;

	json_t *finding =
		fail(at_origin(out, &corrected.origin),
		     "%s listens on port %lld in its container, and that port is not published",
		     j_str(service->profile, "name"), (long long)port);

	automatic_if(is_meant_for_engine(container, port),
		     fix_change(finding, service->binding, SETTING_PORT, port_text(&corrected),
				&container->ports.items[0]->origin));
}

static void judge_task(const struct service *service, struct findings *out)
{
	if (service->binding && in_words("stt llm other", service->binding->task))
		does_not_apply(skip(out, "it is not a text-to-speech engine"));
}

const struct rule service_engine_rules[] = {
	{ "engine.cpu", &question_code, 0, { .service = judge_processor } },
	{ "engine.model", &question_data, RULE_INFERS, { .service = judge_model } },
	{ "engine.port", &question_speaks, RULE_WRITTEN, { .service = judge_listener } },
	{ "engine.task", &question_speaks, 0, { .service = judge_task } },
	{},
};
