#include "rules/host.h"

struct host host_for(const struct request *request, json_t *census)
{
	const json_t *service = j_get(census, "service");
	struct host host = { .census = census,
			     .runtime = runtime_for(request, census),
			     .starting = request->gate };

	if (!request->rootful)
		host.user = either(request->user, j_str(service, "user"));
	/*
	 * Containers of a rootful daemon run as root, whichever user starts them. The ExecStartPre=
	 * check is exempt, because its command line already names the right account.
	 */
	if (host.runtime->daemon && !host.starting &&
	    !j_true(host_runtime_facts(&host), "rootless"))
		host.user = NULL;
	if (streq(host.user, "root"))
		host.user = NULL;
	if (host.user ? j_is(service, "user", host.user) && j_int(service, "uid") > 0 :
			j_true(service, "rootful"))
		host.service = service;
	return host;
}

json_t *host_runtime_facts(const struct host *host)
{
	return json_object_get(host->census, host->runtime->name);
}

const char *host_runtime_version(const struct host *host)
{
	return j_str(host_runtime_facts(host), "version");
}

json_t *host_service_groups(const struct host *host)
{
	return j_get(host->service, "manager.groups") ?: j_get(host->service, "groups");
}

bool host_user_is_in(const struct host *host, int64_t gid)
{
	return j_find_int(j_get(host->service, "groups"), "", gid);
}

const json_t *host_running(const struct host *host, const char *name)
{
	const char *unit = text("%s.service", name);

	if (host->runtime->daemon)
		return j_find(j_get(host_runtime_facts(host), "containers"), "name", name);
	if (!host->runtime->containers && j_get(host->census, "service.system_units"))
		return j_find(j_get(host->census, "service.system_units"), "name", unit);
	return j_find(j_get(host->service, "units"), "name", unit);
}

bool host_has_user_manager(const struct host *host)
{
	return host->user && host->runtime->containers;
}
