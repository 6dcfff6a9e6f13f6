#include "rules/copy/left-out.h"

#include "rules/container/port.h"

#define FIRST_UNPRIVILEGED_PORT 1024
#define CONDITIONS \
	"Requires=*,Requisite=*,BindsTo=*,Condition*,Assert*,ExecCondition=*,ExecStartPre=*,ExecStartPost=*"
#define HARMLESS "*=,Exec*=-*,* --gate *,Requires=docker.service,Requires=network-online.target"
/* Settings that make systemd or Podman wait for a notification, or act on the engine's health. */
#define SUPERVISION "Type=notify*,Type=dbus,WatchdogSec=*,Notify=[th1y]*,HealthOnFailure=[krs]*"

static bool binds_privileged_port(const struct binding *binding, int64_t port)
{
	return !binding->host->runtime->containers && port > 0 && port < FIRST_UNPRIVILEGED_PORT &&
	       (binding->host->user || !binding->identity.user) &&
	       !j_find(j_get(binding->container->source.document, "entries"), "key",
		       "AmbientCapabilities");
}

json_t *copy_unit_left_out(const struct binding *binding)
{
	const struct container *container = binding->container;
	const json_t *unit = container->source.starter ?: container->source.document;
	int64_t port = container_engine_port(container, NULL);
	json_t *left_out = pool_json(json_array());

	/*
	 * Skip a generated unit, whose conditions are covered by the rules of its ExecStartPre=
	 * check.
	 */
	J_FOREACH(entry, container->gate ? NULL : j_get(unit, "entries")) {
		const char *key = j_str(entry, "key"),
			   *line = text("%s=%s", key, j_str(entry, "value"));

		/*
		 * For a container, the runtime's client notifies systemd, so Type= does not matter.
		 */
		if (streq(key, "Type") && container->runtime->containers)
			continue;
		if (in_globs(CONDITIONS "," SUPERVISION, line) && !in_globs(HARMLESS, line))
			j_add_once(left_out, startswith(key, "Exec") ? text("%s=", key) : line);
	}
	if (binds_privileged_port(binding, port))
		j_add_str(left_out,
			  text("its own port %lld, which only root may bind", (long long)port));
	return left_out;
}
