/*
 * Checks that Docker and Compose can start the engine, and whether published ports bypass the
 * firewall.
 */
#include <inttypes.h>

#include "lib/number.h"
#include "rules/checks/container/advice.h"
#include "rules/container/exposure.h"
#include "rules/container/port.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define COMPOSE_SINCE version_threshold("compose_plugin")

static const char *docker_package(const struct host *host)
{
	if (j_is(host->census, "host.distribution", "debian"))
		return "docker.io";
	return j_is(host->census, "host.distribution", "fedora") ? "moby-engine" : "docker";
}

static void report_unknown_version(const struct host *host, struct findings *out,
				   bool is_needed_now)
{
	const json_t *docker = host_runtime_facts(host);
	const json_t *probe = census_probe(host->census, "docker");
	const char *why = either(j_str(docker, "error"), j_str(probe, "reason"));
	json_t *finding =
		is_needed_now && j_false(docker, "running") ?
			fail(out, "Docker's daemon is not running, so no container starts") :
			unknown(out, "Docker's version and settings are unknown: %s",
				either(why, "the census does not have them"));

	if (j_true(docker, "denied"))
		fix(finding, "root",
		    "run this with sudo; membership of the docker group also works, but is equivalent to root access");
	else if (j_false(docker, "running"))
		fix_command(fix(finding, host->user ? "" : "root", "start it, and run this again"),
			    host->user ? "systemctl --user start docker" :
					 "sudo systemctl start docker");
	else if (j_str(docker, "error") && !j_is(probe, "status", "skipped"))
		fix(finding, "",
		    "see whether \"docker info\" answers; if it is only slow, allow more time with "
		    "--timeout, and if not, read the daemon's log and restart it");
}

static void judge_daemon(const struct host *host, struct findings *out, bool is_needed_now)
{
	const json_t *docker = host_runtime_facts(host);

	out->device = NULL;
	if (host_runtime_version(host))
		pass(out, "Docker %s is running, %s", host_runtime_version(host),
		     j_show(docker, "mode"));
	else
		report_unknown_version(host, out, is_needed_now);
}

static void judge_planned_daemon(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	if (j_false(host_runtime_facts(&plan->host), "installed"))
		fix_install(fail(out, "Docker is not installed"), &plan->host,
			    docker_package(&plan->host));
	else
		judge_daemon(&plan->host, out, false);
}

/*
 * A file may be audited on a machine that will never run it, so a stopped daemon is a failure only
 * if the container's surroundings were probed on this host.
 */
static void judge_audited_daemon(const struct binding *binding, struct findings *out)
{
	if (!binding_is_planned(binding))
		judge_daemon(binding->host, out, binding->surroundings.seen);
}

static void judge_compose(const struct binding *binding, struct findings *out)
{
	const json_t *docker = host_runtime_facts(binding->host);
	const char *version = j_str(docker, "compose_version");
	bool planned = binding_is_planned(binding);

	if (binding->container->format != &compose_format || !j_false(docker, "compose_plugin") ||
	    (version && !planned))
		return;
	if (version_below(version, COMPOSE_SINCE))
		fix(fail(out, "Compose %s cannot read the generated file", version), "root",
		    "install Compose %s or later, as a Docker CLI plugin", COMPOSE_SINCE);
	else
		fix_install(fail(out, "Docker has no Compose plugin"), binding->host,
			    "docker-compose");
}

static void judge_oci_runtime(const struct binding *binding, struct findings *out)
{
	const struct setting *wanted = &binding->container->oci_runtime;
	const json_t *known = j_get(host_runtime_facts(binding->host), "runtimes");

	/*
	 * The rule nvidia.toolkit checks the "nvidia" runtime. A name with a dot refers to a
	 * containerd shim, which need not be in Docker's list.
	 */
	if (!known || !wanted->value || j_has(known, wanted->value) ||
	    contains(wanted->value, ".") ||
	    (streq(wanted->value, "nvidia") &&
	     j_find(census_devices(binding->host->census), "vendor", "nvidia")))
		return;
	fix(fail(at_origin(out, &wanted->origin), "Docker has no runtime %s, but only %s",
		 wanted->value, j_join(known, ", ")),
	    "", "remove %s, or add that runtime to daemon.json", wanted->origin.text);
}

static void judge_desktop(const struct target *target, struct findings *out)
{
	const struct host *host = target->binding->host;

	if (j_is(host_runtime_facts(host), "edition", "desktop") &&
	    !j_true(host->census, "host.wsl"))
		fix(fail(out,
			 "Docker Desktop runs containers in a virtual machine, which has no access to %s",
			 device_label(target->device)),
		    "root",
		    "use Docker Engine: install it, and run \"docker context use default\"");
}

static void judge_firewall(const struct binding *binding, struct findings *out)
{
	const struct host *host = binding->host;
	const char *firewall = j_str(host->census, "host.firewall");

	if (!firewall || host->user || streq(binding->container->network.value, "host"))
		return;
	FOREACH_ITEM(port, binding->container->ports) {
		const char *address =
			either(port->address, j_str(host_runtime_facts(host), "publish_address"));
		struct port closed = *port;

		if (port->fault || port->host_port < 0 || in_globs("127.*,[[]::1],::1", address))
			continue;

		json_t *finding = warn(at_origin(out, &port->origin),
				       "Docker opens port %" PRId64
				       " to other machines, bypassing the rules of %s",
				       port->host_port, firewall);
		closed.address = "127.0.0.1";
		if (binding_is_planned(binding))
			fix(finding, "",
			    "pass --network host, where the rules of %s apply, or omit --listen",
			    firewall);
		else
			fix_changes(finding, binding,
				    one_change(SETTING_PORT, port_text(&closed), &port->origin),
				    text("; or use the host's network, where the rules of %s apply",
					 firewall));
	}
}

const struct rule docker_rules[] = {
	{ "docker.version",
	  &question_starts,
	  RULE_DOCKER | RULE_PROPOSAL,
	  { .plan = judge_planned_daemon, .binding = judge_audited_daemon } },
	{ "docker.compose",
	  &question_starts,
	  RULE_CONTAINER | RULE_DOCKER,
	  { .binding = judge_compose } },
	{ "docker.runtime",
	  &question_starts,
	  RULE_CONTAINER | RULE_DOCKER,
	  { .binding = judge_oci_runtime } },
	{ "docker.desktop",
	  &question_device,
	  RULE_CONTAINER | RULE_DOCKER,
	  { .target = judge_desktop },
	  .obsoletes = "runtime.start" },
	{ "docker.firewall",
	  &question_starts,
	  RULE_CONTAINER | RULE_DOCKER,
	  { .binding = judge_firewall } },
	{},
};
