#include "src/services/companion.h"

#include "lib/net/url.h"
#include "lib/number.h"
#include "probes/proc/sockets.h"
#include "src/services/instance.h"

static void add_processes(json_t *pids, struct service *service, double timeout)
{
	if (!service)
		return;
	instance_observe(service, timeout, 0);

	struct process_tree tree = instance_process_tree(service);
	json_auto_t *found = process_tree_pids(&tree);

	json_decref(tree.parents);
	json_array_extend(pids, found);
}

/*
 * Adds the processes of `name`, which is tried as a pid, then as a container, then as a unit. The
 * first that has any processes is used.
 */
static void add_named(json_t *pids, const struct plan *plan, const char *name, double timeout)
{
	const struct request account = { .user = plan->host.user, .rootful = !plan->host.user };
	struct service_query query = { &account,
				       { account.user, .timeout = timeout },
				       plan->host.census,
				       .container = name,
				       .may_be_absent = true };
	const char *unit = endswith(name, ".service") ? name : text("%s.service", name);

	if (parse_number(name, 10) > 0)
		json_array_append_new(pids, json_integer(parse_number(name, 10)));
	if (json_array_size(pids) == 0) {
		const struct services found = services_find(&query);

		add_processes(pids, LIST_FIRST(found.list), timeout);
	}
	if (json_array_size(pids) == 0)
		add_processes(pids, service_of_unit(&plan->host, unit), timeout);
}

static void add_listener(json_t *pids, const char *url)
{
	int64_t port = parse_number(url_port(url), 10);
	json_auto_t *seen = port > 0 ? socket_observe(NULL, port, port, "tcp") : NULL;

	/* Skip port forwarders: they listen on a container's behalf, but are not the server. */
	J_FOREACH(listener, j_get(seen, "listeners"))
		if (!in_globs("conmon,docker-proxy,pasta*,rootless*,slirp4netns",
			      j_str(listener, "process.name")))
			json_array_append(pids, j_get(listener, "process.pid"));
}

struct process_tree companion_processes(const struct plan *plan, const struct service *engine,
					double timeout)
{
	const struct container *container = service_definition(engine) ?: &(struct container){ 0 };
	const struct variable *variable =
		container_variable(container, j_show(plan->profile, "companion.variable"));
	const char *url =
		variable && variable->value && !url_fault(variable->value) ? variable->value : NULL;
	const char *project = either(j_str(container->source.project, "name"),
				     j_str(container->source.state, "project"));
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
	return (struct process_tree){ NULL, pids, getpid() };
}
