#include "src/services/deployments.h"

#include "probes/account-files.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"
#include "src/services/find.h"

static void ignore_file(const struct open_file *file, void *data)
{
}

/* True if the open files of a cgroup's processes can be read, even if those of others cannot. */
static bool is_visible(const json_t *census, const char *cgroup)
{
	json_auto_t *pids = json_array();

	if (!j_false(census, "tenants.complete"))
		return j_true(census, "tenants.complete");
	cgroup_add_pids(pids, cgroup);
	return !processes_hidden() && process_walk_files(pids, ignore_file, NULL) == 0;
}

/*
 * Returns JSON true or false for whether the service has a model loaded on the device, or NULL if
 * its processes are not visible.
 */
static json_t *on_device(const struct service *service, const json_t *device)
{
	int64_t bytes;

	if (service->instance.problem)
		return NULL;
	if (!device || !service->instance.cgroup)
		return json_false();
	if (service_is_loaded_on(service, device, &bytes))
		return json_true();
	return is_visible(service->census, service->instance.cgroup) ? json_false() : NULL;
}

static void add_deployment(json_t *census, const struct service *service)
{
	const struct gate *gate = service_definition(service)->gate;
	const json_t *device = census_named(census, gate->device);
	json_t *deployment = j_add_object(j_array(census, "deployments"));
	int64_t uid = max64(j_int(service->instance.unit, "uid"), 0);

	j_set_str(deployment, "unit", service->unit);
	j_set_str(deployment, "user", uid > 0 ? account_name(uid) : NULL);
	j_set_int(deployment, "uid", uid);
	j_set_str(deployment, "engine", path_name(gate->engine));
	j_set_str(deployment, "backend", gate->backend);
	j_set_bool(deployment, "running", !in_words("stopped failed", service_state(service)));
	j_set_str(deployment, "cgroup", service->instance.cgroup);
	j_set_str(deployment, "device", either(device_id(device), gate->device));
	j_set(deployment, "on_device", gate->device ? on_device(service, device) : NULL);
}

void deployments_list(json_t *census, const struct probe_options *options)
{
	const struct services services = services_find(&(struct service_query){
		&(struct request){ 0 }, *options, census, SCOPE_GENERATED, .takes_all = true });

	j_array(census, "deployments");
	FOREACH_ITEM(service, services.list)
		if (service_definition(service)->gate)
			add_deployment(census, service);
}
