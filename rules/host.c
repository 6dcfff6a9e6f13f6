#include "rules/host.h"

struct host host_for(const struct request *request, json_t *census)
{
	const json_t *service = j_get(census, "service");
	struct host host = { .census = census };

	if (!request->rootful)
		host.user = either(request->user, j_str(service, "user"));
	if (streq(host.user, "root"))
		host.user = NULL;
	if (host.user ? j_is(service, "user", host.user) && j_int(service, "uid") > 0 :
			j_true(service, "rootful"))
		host.service = service;
	return host;
}
