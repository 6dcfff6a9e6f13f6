#include "src/commands/verify-companion.h"

#include "lib/net/url.h"
#include "lib/number.h"
#include "probes/live/inspect.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/sockets.h"

static void add_container(json_t *pids, const struct plan *plan, const char *name, double timeout)
{
	const char *problem;
	json_auto_t *names = json_pack("[o]", j_string(name));
	json_auto_t *found = containers_inspect(
		&(struct inspection){ NULL, plan->host.user, timeout }, names, &problem);

	json_array_append(pids, j_get(json_array_get(found, 0), "state.pid"));
}

static void add_service(json_t *pids, const struct plan *plan, const char *name)
{
	json_auto_t *running = cgroup_services(
		cgroup_of_manager(plan->host.user ? (uid_t)j_int(plan->host.service, "uid") : 0));
	const char *cgroup =
		j_str(j_find(running, "name",
			     endswith(name, ".service") ? name : text("%s.service", name)),
		      "cgroup");

	if (cgroup)
		cgroup_add_pids(pids, cgroup);
}

/* The container comes first, since the service that starts one of Docker's holds only its client.
 */
static void add_named(json_t *pids, const struct plan *plan, const char *name, double timeout)
{
	if (parse_number(name, 10) > 0)
		json_array_append_new(pids, json_integer(parse_number(name, 10)));
	if (json_array_size(pids) == 0)
		add_container(pids, plan, name, timeout);
	if (json_array_size(pids) == 0)
		add_service(pids, plan, name);
}

static void add_listener(json_t *pids, const char *url)
{
	int64_t port = parse_number(url_port(url), 10);
	json_auto_t *seen = port > 0 ? socket_observe(NULL, port, port, "tcp") : NULL;

	/* What publishes a container's port is not what does its work. */
	J_FOREACH(listener, j_get(seen, "listeners"))
		if (!in_globs("conmon,docker-proxy,pasta*,rootless*,slirp4netns",
			      j_str(listener, "process.name")))
			json_array_append(pids, j_get(listener, "process.pid"));
}

bool companion_find(const struct plan *plan, const struct container *unit, double timeout,
		    struct process_tree *ret_tree)
{
	const struct variable *variable =
		unit ? container_variable(unit, j_show(plan->profile, "companion.variable")) : NULL;
	const char *url =
		variable && variable->value && !url_fault(variable->value) ? variable->value : NULL;
	const char *project = either(j_str(unit ? unit->source.document : NULL, "project.name"),
				     j_str(unit ? unit->source.document : NULL, "state.project"));
	json_t *pids = pool_json(json_array());

	if (plan->request->companion) {
		add_named(pids, plan, plan->request->companion, timeout);
	} else if (url && url_is_loopback(url)) {
		add_listener(pids, url);
		add_named(pids, plan, text("%s-llm", plan->unit), timeout);
	} else if (url) {
		add_named(pids, plan,
			  project ? text("%s-%s-1", project, url_host(url)) : url_host(url),
			  timeout);
		add_named(pids, plan, url_host(url), timeout);
	}
	*ret_tree = (struct process_tree){ NULL, pids, getpid() };
	return json_array_size(pids) > 0;
}
