/* The generated units that are installed, for any account, and whether each is on its device. */
#include <pwd.h>

#include "lib/census/footprint.h"
#include "lib/file.h"
#include "lib/formats/gate.h"
#include "probes/account.h"
#include "probes/files/quadlet.h"
#include "probes/files/service.h"
#include "probes/probe.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"

static void ignore_file(const struct open_file *file, void *data)
{
}

/*
 * Whether the open files of all this unit's processes can be read, even if those of others cannot.
 */
static bool unit_is_visible(const json_t *census, const char *cgroup)
{
	json_auto_t *pids = json_array();

	if (!j_false(census, "tenants.complete"))
		return j_true(census, "tenants.complete");
	cgroup_add_pids(pids, cgroup);
	return !processes_hidden() && process_walk_files(pids, ignore_file, NULL) == 0;
}

/* True, false, or NULL when the unit's processes could not be seen. */
static json_t *on_device(const json_t *census, const json_t *device, const char *cgroup)
{
	json_auto_t *tenants = json_array();
	int64_t bytes;

	if (!device || !cgroup)
		return json_false();
	J_FOREACH(tenant, j_get(device, "tenants"))
		if (startswith(text("%s/", j_show(tenant, "cgroup")), text("%s/", cgroup)))
			json_array_append(tenants, tenant);
	if (footprint_of_tenants(device, tenants, &bytes) == FOOTPRINT_LOADED)
		return json_true();
	return unit_is_visible(census, cgroup) ? json_false() : NULL;
}

static void set_device(json_t *deployment, const json_t *census, const char *selector)
{
	const json_t *device = census_named(census, selector);

	j_set_str(deployment, "device", either(device_id(device), selector));
	j_set(deployment, "on_device",
	      selector ? on_device(census, device, j_str(deployment, "cgroup")) : NULL);
}

static void add_deployment(json_t *census, const json_t *unit, const char *user, uid_t uid,
			   json_t **running)
{
	const struct gate *gate = gate_of_unit(unit, NULL);

	if (!gate)
		return;
	if (!*running)
		*running = cgroup_services(cgroup_of_manager(uid));

	const char *name = text("%s.service", either(unit_value(unit, "Container", "ServiceName"),
						     j_str(unit, "name")));
	const json_t *service = j_find(*running, "name", name);
	bool in_daemon = service && j_true(unit, "composes");
	const json_t *engine =
		in_daemon ? j_find(j_get(census, "docker.containers"), "name", gate->unit) :
			    service;
	json_t *deployment = j_add_object(j_array(census, "deployments"));

	j_set_str(deployment, "unit", name);
	j_set_str(deployment, "user", user);
	j_set_int(deployment, "uid", uid);
	j_set_str(deployment, "engine", path_name(gate->engine));
	j_set_str(deployment, "backend", gate->backend);
	j_set_bool(deployment, "running", service);
	j_set_str(deployment, "cgroup", j_str(engine, "cgroup"));
	set_device(deployment, census, gate->device);
	/* Only Docker can say where its container's processes are. */
	if (in_daemon && !j_get(engine, "cgroup"))
		j_set_null(deployment, "on_device");
}

static void add_deployments(json_t *census, const char *user, uid_t uid)
{
	json_auto_t *search = quadlet_search(user), *services = service_list(user, true);
	json_auto_t *running = NULL;

	J_FOREACH_STR(path, j_get(search, "units")) {
		json_auto_t *unit = quadlet_read(search, path);

		add_deployment(census, unit, user, uid, &running);
	}
	J_FOREACH(unit, services)
		add_deployment(census, unit, user, uid, &running);
}

static void deployments_finish(json_t *census, const struct probe_options *options)
{
	json_auto_t *users = accounts_with_manager(options->user);

	j_array(census, "deployments");
	add_deployments(census, NULL, 0);
	J_FOREACH_STR(user, users) {
		const struct passwd *account = getpwnam(user);

		if (account && account->pw_uid != 0)
			add_deployments(census, user, account->pw_uid);
	}
}

const struct probe deployments_probe = { "deployments", NULL, deployments_finish };
