#include "src/services/instance.h"

#include "probes/account-files.h"
#include "probes/live/held-resources.h"
#include "probes/live/inspect.h"
#include "probes/live/units.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"
#include "rules/container/ownership.h"

#define POLL_MICROSECONDS 500000
#define MODEL_FILES "*.gguf,*.onnx,*.onnx.json,*.safetensors,*.bin,*.pt,*.pth"

static json_t *running_units(int64_t uid)
{
	return pool_json(cgroup_services(cgroup_of_manager((uid_t)max64(uid, 0))));
}

/* Sets a unit's state from its cgroup, which exists for as long as the unit has a process. */
static void set_unit_from_cgroup(struct service *service, const json_t *running, int64_t uid)
{
	const char *cgroup = j_str(j_find(running, "name", service->unit), "cgroup");
	json_t *unit = pool_json(json_pack("{ss ss}", "active", cgroup ? "active" : "inactive",
					   "result", "success"));

	j_set_str(unit, "cgroup", cgroup);
	j_set_int(unit, "uid", uid);
	service->instance.observed = true;
	service->instance.unit = unit;
}

static json_t *state_of_running(const char *name, const json_t *pid)
{
	return pool_json(json_pack("{so sb ss sO*}", "name", j_string(name), "running", true,
				   "status", "running", "pid", pid));
}

void instances_read_cgroup_state(const struct services *services, const json_t *account)
{
	int64_t uid = j_int(account, "uid");
	const json_t *running = services->list.n > 0 ? running_units(uid) : NULL;

	FOREACH_ITEM(service, services->list) {
		const struct gate *gate = service->binding->container->gate;
		const json_t *container = j_find(j_get(service->census, "docker.containers"),
						 "name", gate ? gate->unit : NULL);

		set_unit_from_cgroup(service, running, uid);
		service->instance.cgroup = j_str(service->instance.unit, "cgroup");
		if (!service->instance.cgroup ||
		    !j_true(service->binding->container->source.document, "composes"))
			continue;
		service->instance.cgroup = j_str(container, "cgroup");
		if (service->instance.cgroup)
			service->instance.container =
				state_of_running(j_str(container, "name"), NULL);
		else
			service->instance.problem =
				"its processes cannot be found without asking the container runtime";
	}
}

void instance_note_changed_files(struct service *service, int64_t since)
{
	service->instance.changed = pool_json(json_array());
	J_FOREACH_STR(file, source_files(&service->binding->container->source))
		if ((since >= 0 && file_changed_at(file) > since) ||
		    (J_INDEX(file) == 0 && j_true(service->instance.unit, "needs_reload")))
			j_add_str(service->instance.changed, file);
}

void instances_ask_manager(const struct services *services, const json_t *account, double timeout)
{
	json_auto_t *names = json_array();
	const char *problem = NULL;

	FOREACH_ITEM(service, services->list)
		j_add_once(names, service->unit);

	struct child *child =
		j_at(names, 0) ? units_query_start(account, names, timeout, &problem) : NULL;
	json_t *units = child ? pool_json(units_query_finish(child, &problem)) : NULL;

	FOREACH_ITEM(service, services->list) {
		json_t *unit = json_object_get(units, either(service->unit, ""));

		service->instance.observed = true;
		service->instance.unit = unit;
		if (unit)
			j_set(unit, "uid", j_get(account, "uid"));
		else
			service->instance.problem =
				either(problem, "systemd does not know the unit");
		instance_note_changed_files(service, j_int(unit, "started"));
	}
}

/* Finds the container that a unit created: looks it up by name, then confirms it by its labels. */
static void inspect_own_container(struct service *service, double timeout)
{
	const struct container *definition = service_definition(service);
	const struct inspection how = { service->host->runtime->name, service->host->user,
					timeout };
	const char *problem = "the unit does not set a container name; give --container";
	json_auto_t *names = json_pack("[o]", j_string(definition->instance.value));
	json_t *found = definition->instance.value ?
				pool_json(containers_inspect(&how, names, &problem)) :
				NULL;
	const json_t *state = j_get(json_array_get(found, 0), "state");

	service->instance.problem = state || contains(problem, NO_SUCH_CONTAINER) ? NULL : problem;
	service->instance.container = state && container_owns(definition, state) ? state : NULL;
}

void instance_observe(struct service *service, double timeout, double patience)
{
	struct instance *instance = &service->instance;
	int64_t uid = service->host->user ? j_int(service->host->service, "uid") : UNKNOWN;
	double deadline = now_seconds() + patience;

	instance->observed = true;
	instance->container = service->binding ? service->binding->container->source.state : NULL;
	/* A unit that has just been started may still be pulling its image. */
	while (service->unit) {
		set_unit_from_cgroup(service, running_units(uid), uid);
		if (!service_runs_outside_unit(service))
			break;
		inspect_own_container(service, timeout);
		if (instance->problem || j_true(instance->container, "running") ||
		    !j_get(instance->unit, "cgroup") || now_seconds() > deadline)
			break;
		usleep(POLL_MICROSECONDS);
	}
	if (j_true(instance->container, "running") && !j_get(instance->container, "pid"))
		instance->problem =
			processes_hidden() ?
				"/proc hides other accounts' processes; run this as root" :
				"its processes run on another machine or in a VM";
}

struct process_tree instance_process_tree(const struct service *service)
{
	const struct instance *instance = &service->instance;
	bool apart = instance->container || service_runs_outside_unit(service);

	return (struct process_tree){
		apart ? NULL : j_str(instance->unit, "cgroup"),
		pool_json(json_pack("[O*]", j_get(instance->container, "pid"))), getpid()
	};
}

static void note_replaced_models(struct service *service)
{
	struct instance *instance = &service->instance;

	instance->replaced = pool_json(json_array());
	FOREACH_ITEM(mount, service->binding->container->mounts)
		if (in_globs(MODEL_FILES, mount->host_path) && mount->target &&
		    !j_at(instance->changed, 0) &&
		    file_was_replaced(mount->host_path, service_started(service),
				      j_int(json_array_get(instance->pids, 0), ""), mount->target))
			j_add_str(instance->replaced, mount->host_path);
}

void instances_observe_processes(const struct services *services)
{
	json_t *parents = NULL;

	FOREACH_ITEM(service, services->list) {
		if (!service_runs(service))
			continue;

		struct process_tree tree = instance_process_tree(service);

		/* Share the list of all processes between the services, so it is read once. */
		tree.parents = parents;
		tree.frozen = true;
		service->instance.pids = pool_json(process_tree_pids(&tree));
		service->instance.holdings = pool_json(
			held_resources_observe(service->instance.pids, is_nvidia(service->device)));
		parents = tree.parents;
		note_replaced_models(service);
	}
	json_decref(parents);
}

static bool belongs_to_any(const struct services *services, const json_t *tenant)
{
	FOREACH_ITEM(service, services->list)
		if (j_find_int(service->instance.pids, "", j_int(tenant, "pid")) ||
		    (service->unit && j_is(tenant, "unit", service->unit)))
			return true;
	return false;
}

/*
 * Returns a service for a process that uses a device but belongs to no known service. There is no
 * definition, so only the process's name and command line are filled in.
 */
static struct service *service_of_process(const json_t *census, const json_t *device,
					  const json_t *tenant)
{
	const char *name = text("%s (pid %s)", j_show(tenant, "name"), j_show(tenant, "pid"));
	struct host *host =
		POOL_NEW(struct host, (json_t *)census, .runtime = runtime_named("none"));
	struct container *container =
		POOL_NEW(struct container, .runtime = host->runtime, .name = name,
			 .description = process_command(j_int(tenant, "pid")));
	struct service *service = service_of_binding(binding_resolve(
		host, container, &(struct intent){ .device = device }, (struct surroundings){ 0 }));

	host->user = j_int(tenant, "uid") > 0 ? account_name(j_int(tenant, "uid")) : NULL;
	service->instance =
		(struct instance){ true, .container = state_of_running(name, j_get(tenant, "pid")),
				   .pids = pool_json(json_pack("[O*]", j_get(tenant, "pid"))) };
	service->instance.holdings =
		pool_json(held_resources_observe(service->instance.pids, is_nvidia(device)));
	return service;
}

void instances_add_unmanaged(struct services *services)
{
	J_FOREACH(device, census_devices(services->census))
		J_FOREACH(tenant, j_get(device, "tenants")) {
			int64_t bytes;

			if (belongs_to_any(services, tenant))
				continue;

			struct service *service =
				service_of_process(services->census, device, tenant);

			if (service->binding->speech &&
			    service_is_loaded_on(service, device, &bytes))
				LIST_APPEND(services->list, service);
		}
}
