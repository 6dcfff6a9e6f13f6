#include "rules/service/service.h"

#include "lib/census/footprint.h"
#include "rules/container/exposure.h"
#include "rules/container/format.h"
#include "rules/plan/container.h"

struct service *service_of_binding(const struct binding *binding)
{
	const struct container *container = binding->container;
	bool by_unit = container->service && !container->source.project;

	return POOL_NEW(struct service,
			by_unit ? container->name :
				  either(container->instance.value, container->name),
			binding->host->census, binding->profile, binding_device(binding), binding,
			binding, binding->host, container->service);
}

void service_rebind(struct service *service, const struct intent *intent)
{
	const struct binding *old = service->binding;

	service->binding = binding_resolve(old->host, old->container, intent, old->surroundings);
	service->profile = service->binding->profile;
	service->device = binding_device(service->binding);
}

struct service *service_of_plan(const struct plan *plan)
{
	struct service *service =
		plan->backend ? service_of_binding(plan_binding(plan, plan_container(plan, NULL))) :
				service_of_unit(&plan->host, NULL);

	service->name = plan->unit;
	service->profile = plan->profile;
	service->plan = plan;
	return service;
}

struct service *service_of_unit(const struct host *host, const char *unit)
{
	return POOL_NEW(struct service, unit, host->census, .host = host, .unit = unit);
}

const struct container *service_definition(const struct service *service)
{
	return service->binding ? service->binding->container : NULL;
}

const char *service_kind(const struct service *service)
{
	const struct container *container = service_definition(service);

	if (!container || !container->format)
		return service->unit ? "service" : "process";
	if (container->format == &command_format)
		return service->unit ? "service" : "container";
	return container->format->name;
}

static const char *unit_state(const json_t *unit)
{
	if (in_globs("auto-restart*", j_str(unit, "sub")))
		return "restarting";
	if (j_is(unit, "active", "activating"))
		return j_int(unit, "restarts") > 0 && !j_is(unit, "sub", "start") ? "restarting" :
										    "starting";
	if (in_words("active reloading", j_str(unit, "active")))
		return "running";
	return j_is(unit, "active", "failed") || !j_is(unit, "result", "success") ? "failed" :
										    "stopped";
}

static const char *container_state(const json_t *container)
{
	if (j_is(container, "status", "restarting"))
		return "restarting";
	if (j_is(container, "status", "running"))
		return "running";
	/* A normal stop leaves exit code 137 or 143, which is 128 plus SIGKILL or SIGTERM. */
	if (j_get(container, "error") || j_true(container, "oom_killed") ||
	    !in_words("0 137 143", j_show(container, "exit_code")))
		return "failed";
	return "stopped";
}

const char *service_state(const struct service *service)
{
	const json_t *unit = service->instance.unit, *container = service->instance.container;

	if (!unit)
		return container && !service->instance.problem ? container_state(container) :
								 "unknown";
	/*
	 * An active unit does not prove that its container runs: the unit may have launched it
	 * earlier, or may still be starting it. So prefer the container's own state.
	 */
	if (container && (streq(unit_state(unit), "running") || j_true(container, "running")))
		return j_is(container, "status", "created") && !j_get(container, "error") ?
			       "starting" :
			       container_state(container);
	if (streq(unit_state(unit), "running") && service->host->runtime->daemon)
		return service->instance.problem   ? "unknown" :
		       j_is(unit, "sub", "exited") ? "stopped" :
						     "starting";
	return unit_state(unit);
}

bool service_runs(const struct service *service)
{
	return streq(service_state(service), "running");
}

bool service_seems_to_run(const struct service *service)
{
	const struct container *container = service_definition(service);

	if (service->instance.unit || service->instance.container)
		return service_runs(service);
	if (container->source.state)
		return j_true(container->source.state, "running");
	return host_running(service->host, service_census_name(service));
}

const char *service_census_name(const struct service *service)
{
	const struct container *container = service_definition(service);

	return either(service->host->runtime->daemon ? container->instance.value : NULL,
		      container->name);
}

bool service_runs_outside_unit(const struct service *service)
{
	const struct container *container = service_definition(service);

	return container && container->runtime->containers &&
	       container->format != &quadlet_format &&
	       (container->runtime->daemon || container->instance.value);
}

int64_t service_restarts(const struct service *service)
{
	return add_known(j_int(service->instance.unit, "restarts"),
			 j_int(service->instance.container, "restarts"));
}

int64_t service_started(const struct service *service)
{
	return max64(j_int(service->instance.unit, "started"),
		     j_int(service->instance.container, "started"));
}

bool service_wants_device(const struct service *service)
{
	const struct binding *binding = service->binding;

	return !binding || service->device || binding->absent || maps_accelerator(binding) ||
	       (binding->backend && binding->backend->kind);
}

static bool is_own_process(const struct service *service, const json_t *tenant)
{
	const char *cgroup = service->instance.cgroup;

	return j_find_int(service->instance.pids, "", j_int(tenant, "pid")) ||
	       (cgroup && startswith(text("%s/", j_show(tenant, "cgroup")), text("%s/", cgroup)));
}

bool service_is_loaded_on(const struct service *service, const json_t *device, int64_t *ret_bytes)
{
	json_auto_t *own = json_array();

	J_FOREACH(tenant, j_get(device, "tenants"))
		if (is_own_process(service, tenant))
			json_array_append(own, tenant);
	return footprint_of_tenants(device, own, ret_bytes) == FOOTPRINT_LOADED;
}

const json_t *service_loaded_on(const struct service *service, int64_t *ret_bytes)
{
	const json_t *best = NULL;

	*ret_bytes = UNKNOWN;
	J_FOREACH(device, census_devices(service->census)) {
		int64_t bytes;

		if (service_is_loaded_on(service, device, &bytes) &&
		    (!best || bytes > *ret_bytes)) {
			best = device;
			*ret_bytes = bytes;
		}
	}
	return best;
}
