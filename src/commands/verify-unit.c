#include "src/commands/verify-unit.h"

#include "lib/net/http.h"
#include "probes/files/compose.h"
#include "probes/files/quadlet.h"
#include "probes/files/service.h"
#include "probes/live/inspect.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"
#include "rules/container/exposure.h"
#include "rules/container/format.h"
#include "rules/container/ownership.h"
#include "rules/container/port.h"
#include "src/definition.h"
#include "src/surroundings.h"

#define POLL_MICROSECONDS 500000

static const struct container *read_unseen(const struct request *request, json_t *parsed)
{
	struct host unseen = format_host(parsed, request, NULL);

	return format_read(pool_json(json_incref(parsed)), &unseen);
}

static int likeness_to_engine(const struct request *request, const struct container *container)
{
	struct host unseen = format_host(container->source.document, request, NULL);
	const struct binding *binding = binding_resolve(&unseen, container, &(struct intent){ 0 },
							(struct surroundings){ 0 });

	return binding_likeness_to_engine(binding);
}

static const struct container *engine_of_project(const struct request *request, json_t *starter)
{
	const char *error;
	json_auto_t *project = compose_read_started(starter, &error);
	const struct container *best = NULL;

	if (!project)
		die("%s", error);

	json_auto_t *services = compose_services(project);
	J_FOREACH(service, services) {
		j_set_bool(service, "follows", true);

		const struct container *container = read_unseen(request, service);
		if (j_true(service, "enabled") &&
		    (!best ||
		     likeness_to_engine(request, container) > likeness_to_engine(request, best)))
			best = container;
	}
	return best;
}

/* A new object, or NULL and the reason. */
static json_t *inspect(const struct inspection *how, const char *name, const char **ret_problem)
{
	json_auto_t *names = json_pack("[o]", j_string(name));
	json_auto_t *found = containers_inspect(how, names, ret_problem);

	return json_incref(json_array_get(found, 0));
}

const struct container *unit_find(struct request *request, double timeout)
{
	const char *problem = NULL;
	json_auto_t *file =
		request->container ?
			inspect(&(struct inspection){ request->runtime, request->user, timeout },
				request->container, &problem) :
		quadlet_find(request->user, request->unit) ?:
			service_find(request->user, request->unit);

	if (!file && request->container)
		die("--container %s: %s", request->container, problem);
	if (j_get(file, "error"))
		die("%s: %s", j_show(file, "file"), j_str(file, "error"));
	/* The unit is the system's, whoever asks. */
	if (j_is(file, "format", "service") && j_is(file, "owner", "root")) {
		request->user = NULL;
		request->rootful = true;
	}
	if (j_true(file, "composes"))
		return engine_of_project(request, file);
	return file && !j_get(file, "opaque") ? read_unseen(request, file) : NULL;
}

bool unit_runs_apart(const struct container *unit)
{
	return unit && unit->runtime->containers && unit->format != &quadlet_format &&
	       (unit->runtime->daemon || unit->instance.value);
}

static bool service_runs(const struct container *unit, const struct host *host)
{
	json_auto_t *running = cgroup_services(
		cgroup_of_manager(host->user ? (uid_t)j_int(host->service, "uid") : 0));

	return j_find(running, "name", unit->service);
}

const char *unit_find_process(const struct container *unit, const struct host *host, double timeout,
			      double patience, json_t *pids)
{
	const struct inspection how = { unit->runtime->name, host->user, timeout };
	const json_t *state = unit->source.state;
	double deadline = now_seconds() + patience;
	const char *problem = NULL;

	if (!unit->instance.value)
		return "the unit gives its container no name; give --container";
	/* A unit that has just been started may still be pulling its image. */
	while (unit->service) {
		state = j_get(pool_json(inspect(&how, unit->instance.value, &problem)), "state");
		if (!state && !contains(problem, NO_SUCH_CONTAINER))
			return problem;
		if (!container_owns(unit, state))
			state = NULL;
		if (j_true(state, "running") || !service_runs(unit, host) ||
		    now_seconds() > deadline)
			break;
		usleep(POLL_MICROSECONDS);
	}
	if (j_get(state, "pid"))
		json_array_append(pids, j_get(state, "pid"));
	if (j_true(state, "running") && !j_get(state, "pid"))
		return processes_hidden() ?
			       "/proc hides other accounts' processes; run this as root" :
			       "its processes are in another machine";
	return NULL;
}

/* A device and a backend go together, so either option replaces both of the unit's. */
static bool overrides_device(const struct request *request)
{
	return request->device || request->backend;
}

const char *unit_selector(const struct request *request, const struct container *unit)
{
	return overrides_device(request) || !unit || !unit->gate ? request->device :
								   unit->gate->device;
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

const struct container *unit_adopt(struct request *request, const struct container *unit,
				   json_t *census)
{
	if (!unit) {
		request->runtime = either(request->runtime, "podman");
		request->engine = either(request->engine, "generic");
		return NULL;
	}

	struct host host = format_host(unit->source.document, request, census);
	unit = definition_read(unit->source.document, &host);
	request->runtime = host.runtime->name;

	const struct binding *binding =
		binding_resolve(&host, unit, &(struct intent){ 0 },
				(struct surroundings){ .seen = surroundings_observe(unit, &host) });
	if (!request->engine)
		request->engine = engine_to_ask(binding);
	if (overrides_device(request))
		return unit;
	request->device = expected_device(binding);
	/* An engine on the CPU is no success when its unit passes an accelerator. */
	if (binding->backend && (binding->backend->kind || !maps_accelerator(binding)))
		request->backend = binding->backend->name;
	return unit;
}

static const char *url_at(const char *address, int64_t port)
{
	if (!address || streq(address, "0.0.0.0"))
		address = "127.0.0.1";
	else if (streq(address, "[::]"))
		address = "[::1]";

	const char *url = text("http://%s:%d", address, (int)min64(port, INT32_MAX));
	return http_url_fault(url) ? NULL : url;
}

const char *unit_url(const struct container *unit, int64_t port)
{
	const char *last = NULL;
	size_t n = 0;

	if (!unit)
		return NULL;

	const struct ports ports = container_host_ports(unit);
	FOREACH_ITEM(published, ports.list) {
		const char *url = url_at(published->address, published->host_port);

		if (published->protocol || published->host_port < 0 || !url)
			continue;
		if (published->container_port == port || published->host_port == port)
			return url;
		last = url;
		n++;
	}
	return n == 1 ? last : NULL;
}

/* Other variables, such as OPENAI_API_KEY, hold the key of some service that the engine calls. */
const char *unit_api_key(const struct container *unit)
{
	static const char *const names[] = { "API_KEY", "LLAMA_API_KEY", "LOCALAI_API_KEY",
					     "VLLM_API_KEY" };
	const char *key = unit ? command_option(unit, "--api-key")->value : NULL;

	FOREACH_ROW(name, names)
		if (unit && !key && container_variable(unit, *name))
			key = container_variable(unit, *name)->value;
	return key;
}
