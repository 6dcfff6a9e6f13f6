/* Checks that the host ports that the container publishes are valid and free. */
#include <inttypes.h>

#include "lib/formats/unit.h"
#include "lib/quote.h"
#include "rules/checks/container/access-advice.h"
#include "rules/checks/container/advice.h"
#include "rules/container/commands.h"
#include "rules/container/format.h"
#include "rules/container/ownership.h"
#include "rules/container/port.h"
#include "rules/judge.h"
#include "rules/service/service.h"
#include "rules/user-files.h"

#define RANGE_MAX 1000
#define CLAIMANTS_MAX 16

static int64_t service_uid(const struct host *host)
{
	return host->user ? j_int(host->service, "uid") : 0;
}

static bool is_published_by(const json_t *container, const json_t *listener)
{
	return j_find_int(j_get(container, "ports"), "", j_int(listener, "port"));
}

/* Returns the name of the Docker container that publishes a listener's port, or NULL. */
static const char *publisher(const struct host *host, const json_t *listener)
{
	J_FOREACH(container, j_get(host->census, "docker.containers"))
		if (is_published_by(container, listener))
			return j_str(container, "name");
	return NULL;
}

/*
 * True if the listening socket belongs to this service. pasta hides its open files even from its
 * own account, so a listener without a known process is compared with the ports of the installed
 * unit.
 */
static bool is_own(const struct binding *binding, const json_t *listener)
{
	const struct host *host = binding->host;
	const char *service = binding->container->service;
	const json_t *namesake = j_get(binding->surroundings.seen, "namesake");

	if (namesake && !container_owns(binding->container, namesake))
		return false;
	/* A service that is being migrated to Docker may still run without a container. */
	if (host->runtime->daemon && !host->user && service &&
	    j_is(listener, "process.cgroup", text("/system.slice/%s", service)))
		return true;
	/*
	 * Docker lists no ports for a restarting container, although its docker-proxy still
	 * listens.
	 */
	if (host->runtime->daemon && host_running(host, binding->container->instance.value) &&
	    j_count(host_running(host, binding->container->instance.value), "ports") == 0 &&
	    j_is(listener, "process.name", "docker-proxy") && !publisher(host, listener))
		return true;
	if (host->runtime->daemon)
		return is_published_by(host_running(host, binding->container->instance.value),
				       listener) ||
		       (j_get(listener, "process.cgroup") &&
			j_is(host_running(host, binding->container->instance.value), "cgroup",
			     j_str(listener, "process.cgroup")));
	if (!host->runtime->containers && !j_get(listener, "process"))
		return host_running(host, binding->container->name);
	if (j_get(listener, "process"))
		return j_is(listener, "process.unit", service) &&
		       contains(j_str(listener, "process.cgroup"),
				host->user && !is_system_service(binding) ?
					text("/user@%" PRId64 ".service/", service_uid(host)) :
					"/system.slice/");
	return j_find(j_get(host->service, "units"), "name", service) &&
	       j_find_int(j_get(binding->surroundings.seen, "installed_ports"), "",
			  j_int(listener, "port"));
}

static const char *holder(const struct host *host, const json_t *listener)
{
	const json_t *process = j_get(listener, "process");

	if (publisher(host, listener))
		return text("the container %s", publisher(host, listener));
	if (!process)
		return text("a program of uid %s", j_show(listener, "uid"));
	if (j_get(process, "unit"))
		return text("%s of %s", j_show(process, "name"), j_show(process, "unit"));
	return text("%s (pid %s)", j_show(process, "name"), j_show(process, "pid"));
}

static void fix_free_port(json_t *finding, const struct host *host, const json_t *listener)
{
	const json_t *process = j_get(listener, "process");
	const char *unit = j_str(process, "unit"), *manager = "sudo systemctl";
	bool own = host->user && j_int(listener, "uid") == service_uid(host);
	json_t *way = fix(finding, "", "stop that program");

	if (contains(j_str(process, "cgroup"), "/user@"))
		manager =
			own ? "systemctl --user" :
			      text("sudo systemctl --user --machine %s@", j_show(listener, "uid"));
	if (publisher(host, listener))
		fix_command(way, "%sdocker stop %s",
			    j_true(host->census, "docker.rootless") ? "" : "sudo ",
			    shell_quote(publisher(host, listener)));
	else if (j_is(process, "name", "docker-proxy"))
		fix_command(way, "sudo docker stop $(sudo docker ps --quiet --filter publish=%s)",
			    j_show(listener, "port"));
	else if (endswith(unit, ".service"))
		fix_command(way, "%s stop %s", manager, shell_quote(unit));
	else if (process)
		fix_command(way, "%skill %s", own ? "" : "sudo ", j_show(process, "pid"));
	else
		fix_command(fix(finding, "root", "find out which program it is"),
			    "sudo ss -lntup 'sport = %s'", j_show(listener, "port"));
}

static void fix_other_port(json_t *finding, const struct binding *binding)
{
	if (binding_is_planned(binding))
		fix(finding, "", "choose another port with --port");
	else
		fix(finding, "", "give the %s another port on the host", definition_noun(binding));
}

/*
 * True if a listener could be this service's own container, because the running containers or this
 * container's name are unknown.
 */
static bool may_be_own(const struct binding *binding)
{
	const json_t *facts = host_runtime_facts(binding->host);

	if (!binding->host->runtime->daemon)
		return !binding->container->service;
	return !binding->container->instance.value ||
	       (j_true(facts, "installed") && !j_get(facts, "containers") &&
		!j_false(facts, "running"));
}

/*
 * True if the listener is a docker-proxy whose container started or stopped after Docker's
 * containers were listed.
 */
static bool is_proxy_of_unlisted_container(const struct host *host, const json_t *listener)
{
	return host->runtime->daemon && !j_true(host->census, "docker.rootless") &&
	       j_get(host->census, "docker.containers") &&
	       j_is(listener, "process.name", "docker-proxy") && !publisher(host, listener);
}

static void judge_listeners(const struct binding *binding, struct findings *out, const json_t *seen)
{
	J_FOREACH(listener, j_get(seen, "listeners")) {
		const char *port = j_show(listener, "port"), *who = holder(binding->host, listener);

		if (is_own(binding, listener))
			continue;
		if (may_be_own(binding) ||
		    is_proxy_of_unlisted_container(binding->host, listener)) {
			unknown(out, "port %s is taken by %s, which may be this %s itself", port,
				who, definition_noun(binding));
			return;
		}

		json_t *finding =
			fail(out, "port %s is taken by %s, so the engine cannot start", port, who);
		fix_other_port(finding, binding);
		fix_free_port(finding, binding->host, listener);
		return;
	}
}

static void judge_port(const struct binding *binding, struct findings *out, const struct port *port,
		       const json_t *seen)
{
	const char *user = binding->host->user;

	if (port->fault) {
		fix(fail(out, "%s refuses %s: %s", binding->host->runtime->title, port->origin.text,
			 port->fault),
		    "", "write it as 127.0.0.1:HOST-PORT:PORT");
	} else if (j_true(seen, "address_absent")) {
		fix(fail(out, "this host does not have the address %s", port->address), "",
		    "use one that \"ip address\" shows, or 127.0.0.1");
	} else if (user && port->host_port > 0 &&
		   port->host_port < j_int(seen, "first_unprivileged")) {
		fix_other_port(fail(out,
				    "%s may not bind port %" PRId64 ": ports below %s need root",
				    user, port->host_port, j_show(seen, "first_unprivileged")),
			       binding);
	} else if (j_get(seen, "error")) {
		unknown(out, "whether port %" PRId64 " is free is unknown: %s", port->host_port,
			j_str(seen, "error"));
	} else {
		judge_listeners(binding, out, seen);
	}
}

static void judge_ports(const struct binding *binding, struct findings *out)
{
	const struct ports ports = container_host_ports(binding->container);

	/* A running container has already bound its ports. */
	if (j_true(binding->container->source.state, "running"))
		return;
	out->device = NULL;
	for (size_t i = 0; i < ports.list.n; i++) {
		const struct port *port = ports.list.items[i];

		if (!unit_comment(either(port->origin.text, "")))
			judge_port(binding, at_origin(out, &port->origin), port,
				   json_array_get(j_get(binding->surroundings.seen, "ports"), i));
	}
}

static bool overlap(const struct port *a, const struct port *b)
{
	bool anywhere = !a->address || !b->address || streq(a->address, "0.0.0.0") ||
			streq(b->address, "0.0.0.0");

	return a != b && a->host_port > 0 && a->host_port <= b->last_host_port &&
	       b->host_port <= a->last_host_port &&
	       streq(either(a->protocol, "tcp"), either(b->protocol, "tcp")) &&
	       (anywhere || streq(a->address, b->address));
}

/* True if two containers publish the same host port. Stores the port of `own` in `ret_own`. */
static bool find_clash(const struct container *own, const struct container *other,
		       const struct port **ret_own)
{
	const struct ports ours = container_host_ports(own),
			   theirs = own == other ? ours : container_host_ports(other);

	FOREACH_ITEM(a, ours.list)
		FOREACH_ITEM(b, theirs.list)
			/*
			 * Compose and Podman ignore an exact duplicate of a port mapping, but
			 * "docker run" does not.
			 */
			if (overlap(a, b) &&
			    (own != other || !streq(port_text(a), port_text(b)) ||
			     (own->runtime->daemon && own->format == &command_format &&
			      !own->source.state))) {
				*ret_own = a;
				return true;
			}
	return false;
}

/*
 * Returns an object that maps each host port to the indices of the group's services that publish it
 * (at most CLAIMANTS_MAX). The result is cached in the group.
 */
static const json_t *claims_of(const struct service_group *group)
{
	if (j_get(group->totals, "ports"))
		return j_get(group->totals, "ports");

	json_t *claims = j_object(group->totals, "ports");

	for (size_t i = 0; i < group->members.n; i++) {
		const struct ports ports =
			container_host_ports(service_definition(group->members.items[i]));

		FOREACH_ITEM(port, ports.list)
			for (int64_t n = max64(port->host_port, 1);
			     n <= min64(port->last_host_port, port->host_port + RANGE_MAX); n++) {
				json_t *claimants = j_array(claims, text("%" PRId64, n));

				if (json_array_size(claimants) < CLAIMANTS_MAX)
					json_array_append_new(claimants,
							      json_integer((json_int_t)i));
			}
	}
	return claims;
}

static void judge_clashes(const struct service *service, struct findings *out)
{
	const struct container *own = service_definition(service);
	const struct port *port;

	if (!own || own->source.state || container_host_ports(own).list.n == 0)
		return;
	out->device = NULL;
	if (find_clash(own, own, &port))
		fix(fail(at_origin(out, &port->origin),
			 "port %" PRId64 " of the host is published twice", port->host_port),
		    "", "remove one of the two, or give it another port on the host");
	if (!service->group)
		return;

	const struct ports ports = container_host_ports(own);

	FOREACH_ITEM(wanted, ports.list)
		J_FOREACH(index, json_object_get(claims_of(service->group),
						 text("%" PRId64, wanted->host_port))) {
			const struct service *other =
				service->group->members.items[j_int(index, "")];

			if (other == service || !find_clash(own, service_definition(other), &port))
				continue;
			fix_other_port(fail(at_origin(out, &port->origin),
					    "%s takes port %" PRId64
					    " of the host too, and only one of them can start",
					    service_definition(other)->name, port->host_port),
				       service->binding);
			return;
		}
}

const struct rule port_rules[] = {
	{ "unit.ports", &question_starts, 0, { .binding = judge_ports, .service = judge_clashes } },
	{},
};
