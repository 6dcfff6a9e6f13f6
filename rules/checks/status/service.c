#include "rules/checks/status/service.h"

#include "lib/census/footprint.h"
#include "lib/quote.h"
#include "rules/container/commands.h"
#include "rules/container/exposure.h"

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
	/* The last two are what a stop leaves: 128 and the number of SIGKILL or SIGTERM. */
	if (j_get(container, "error") || j_true(container, "oom_killed") ||
	    !in_words("0 137 143", j_show(container, "exit_code")))
		return "failed";
	return "stopped";
}

const char *service_state(const struct service *service)
{
	const json_t *unit = j_get(service->seen, "unit"),
		     *container = j_get(service->seen, "container");

	if (!unit)
		return container && !j_get(service->seen, "problem") ? container_state(container) :
								       "unknown";
	/* A unit may only have started a container, or be still at it. */
	if (container && (streq(unit_state(unit), "running") || j_true(container, "running")))
		return j_is(container, "status", "created") && !j_get(container, "error") ?
			       "starting" :
			       container_state(container);
	if (streq(unit_state(unit), "running") && service->binding->container->runtime->daemon)
		return j_get(service->seen, "problem") ? "unknown" :
		       j_is(unit, "sub", "exited")     ? "stopped" :
							 "starting";
	return unit_state(unit);
}

bool service_runs(const struct service *service)
{
	return streq(service_state(service), "running");
}

int64_t service_restarts(const struct service *service)
{
	return add_known(j_int(service->seen, "unit.restarts"),
			 j_int(service->seen, "container.restarts"));
}

int64_t service_started(const struct service *service)
{
	return max64(j_int(service->seen, "unit.started"),
		     j_int(service->seen, "container.started"));
}

bool service_wants_device(const struct service *service)
{
	const struct binding *binding = service->binding;

	return !binding || service->device || binding->absent || maps_accelerator(binding) ||
	       (binding->backend && binding->backend->kind);
}

const json_t *service_loaded_on(const struct service *service, int64_t *ret_bytes)
{
	const json_t *best = NULL;

	*ret_bytes = UNKNOWN;
	J_FOREACH(device, census_devices(service->census)) {
		json_auto_t *own = json_array();
		int64_t bytes;

		J_FOREACH(tenant, j_get(device, "tenants"))
			if (j_find_int(j_get(service->seen, "pids"), "", j_int(tenant, "pid")))
				json_array_append(own, tenant);
		if (footprint_of_tenants(device, own, &bytes) == FOOTPRINT_LOADED &&
		    (!best || bytes > *ret_bytes)) {
			best = device;
			*ret_bytes = bytes;
		}
	}
	return best;
}

static bool is_users_unit(const struct service *service)
{
	return j_get(service->seen, "unit.uid");
}

static const char *client_of(const struct service *service)
{
	const struct host *host = service->binding->host;

	if (host->user && service->foreign)
		return text("sudo -iu %s %s", shell_quote(host->user), host->runtime->name);
	return client_command(host);
}

void fix_restart(json_t *fix, const struct service *service)
{
	const struct container *container = service->binding->container;
	const char *manager = is_users_unit(service) ? "systemctl --user" : "sudo systemctl";
	const json_t *files = j_get(container->source.project, "files");

	if (is_users_unit(service) && service->foreign)
		manager = text("sudo systemctl --user --machine %s",
			       shell_quote(text("%s@", service->binding->host->user)));
	j_add_once(j_array(fix, "needs"), "restart");
	if (container->service) {
		if (j_true(service->seen, "unit.needs_reload") ||
		    j_count(service->seen, "changed") > 0 || j_false(service->seen, "unit.loaded"))
			fix_command(fix, "%s daemon-reload", manager);
		fix_command(fix, "%s restart %s", manager, shell_quote(container->service));
	} else if (files) {
		json_auto_t *words =
			json_pack("[ss o]", "compose", "--project-name",
				  j_string(j_show(service->seen, "container.project")));

		J_FOREACH_STR(file, files) {
			j_add_str(words, "--file");
			j_add_str(words, file);
		}
		fix_command(fix, "%s %s up --detach --force-recreate %s", client_of(service),
			    shell_join(words), shell_quote(container->name));
	} else {
		fix_command(fix, "%s restart %s", client_of(service), shell_quote(container->name));
	}
}

void fix_show_log(json_t *fix, const struct service *service)
{
	const struct container *container = service->binding->container;

	if (container->service)
		fix_command(fix, "journalctl -b %s",
			    shell_quote(text("%s=%s",
					     is_users_unit(service) ? "_SYSTEMD_USER_UNIT" :
								      "_SYSTEMD_UNIT",
					     container->service)));
	else
		fix_command(fix, "%s logs %s", client_of(service),
			    shell_quote(j_show(service->seen, "container.name")));
}
