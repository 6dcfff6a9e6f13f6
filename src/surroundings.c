#include "src/surroundings.h"

#include "probes/files/espeak.h"
#include "probes/files/path.h"
#include "probes/files/quadlet.h"
#include "probes/proc/sockets.h"
#include "rules/checks/service/espeak.h"
#include "rules/container/format.h"
#include "rules/container/port.h"
#include "rules/plan/container.h"
#include "src/census-source.h"
#include "src/services/remote.h"
#include "src/services/runtime-checks.h"

static void observe_path(json_t *paths, const char *path, const char *user)
{
	if (path && !json_object_get(paths, path))
		json_object_set_new(paths, path, path_observe(path, user));
}

static json_t *observe_paths(const struct container *container, const char *user)
{
	json_t *paths = json_object();

	/* Skip the devices of a planned container: their udev symlinks are not installed yet. */
	FOREACH_ITEM(mapping, container->devices)
		if (container->source.file)
			observe_path(paths, mapping_host_path(mapping), NULL);
	FOREACH_ITEM(mount, container->mounts)
		observe_path(paths, mount->host_path, user);
	FOREACH_ITEM(file, container->variable_files)
		observe_path(paths, file->value, user);
	observe_path(paths, container_program(container), user);
	observe_path(paths, startswith(container->client, "/") ? container->client : NULL, user);
	return paths;
}

/*
 * Returns a new array of the host ports of the installed Quadlet with the container's name, which
 * the container will replace.
 */
static json_t *installed_ports(const struct container *container, const struct host *host)
{
	json_auto_t *file = quadlet_find(host->user, container->name);
	json_t *numbers = json_array();

	if (!file)
		return numbers;

	const struct ports ports = container_host_ports(format_read(file, host));
	FOREACH_ITEM(port, ports.list)
		json_array_append_new(numbers, json_integer(port->host_port));
	return numbers;
}

static void observe_ports(json_t *seen, const struct container *container, const struct host *host)
{
	const struct ports ports = container_host_ports(container);
	bool taken = false;

	FOREACH_ITEM(port, ports.list) {
		json_t *answer =
			socket_observe(port->address, port->host_port, port->last_host_port,
				       either(port->protocol, "tcp"));

		taken |= j_count(answer, "listeners") > 0;
		json_array_append_new(j_array(seen, "ports"), answer);
	}
	if (taken && container->format == &quadlet_format)
		json_object_set_new(seen, "installed_ports", installed_ports(container, host));
}

json_t *surroundings_observe(const struct container *container, const struct host *host)
{
	json_t *seen = pool_json(json_object());

	json_object_set_new(seen, "paths", observe_paths(container, host->user));
	observe_ports(seen, container, host);
	return seen;
}

void surroundings_observe_espeak(struct plan *plan)
{
	if (!plan->request->census && plan_needs_hosts_espeak(plan))
		j_set(plan->observations, ESPEAK_OBSERVATION,
		      espeak_observe(container_program(plan->written ?: plan_container(plan, NULL)),
				     j_str(j_find(plan->models, "role", "espeak_library"), "path"),
				     given_or(plan->request->timeout, PROBE_TIMEOUT)));
}

void surroundings_observe_plan(struct plan *plan, bool with_image)
{
	const struct request *request = plan->request;

	surroundings_observe_espeak(plan);
	/* Without a container, the port is known only from --port or the engine's command line. */
	if (request->census || !plan->backend ||
	    (!plan->host.runtime->containers && !request->port && !plan_names_program(plan)))
		return;

	const struct container *container = plan_container(plan, NULL);
	json_t *seen = surroundings_observe(container, &plan->host);

	if (with_image) {
		queue_runtime_queries(container, &plan->host, request);
		ask_programs(seen, container, &plan->host, request);
		if (request->remote)
			remote_ask(seen, container, &plan->host, request);
	} else {
		query_name_conflict(seen, container, &plan->host, request);
	}
	j_set(plan->observations, SURROUNDINGS_OBSERVATION, seen);
}
