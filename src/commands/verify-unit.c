#include "src/commands/verify-unit.h"

#include "lib/census/census.h"
#include "lib/net/http.h"
#include "lib/number.h"
#include "probes/files/quadlet.h"
#include "rules/container/cdi.h"
#include "rules/container/unit-view.h"
#include "rules/plan/backend.h"
#include "rules/plan/profile.h"

#define ENGINE_LABEL "io.tts-preflight.engine="

static const char *engine_of(const json_t *view)
{
	json_auto_t *labels = unit_words(j_get(view, "unit"), "Container", "Label", UNIT_ARGS);
	const char *name = j_str(view, "gate.engine");

	J_FOREACH(label, labels)
		name = either(startswith(j_str(label, "value"), ENGINE_LABEL), name);
	if (name && profile_is_built_in(name))
		return text("%s", name);
	if (name)
		notice("%s is no built-in engine, so it is asked as generic; give its profile by --engine",
		       name);
	return "generic";
}

json_t *unit_adopt(struct request *request, const char **ret_service)
{
	json_auto_t *unit = quadlet_find(request->user, request->unit);
	json_t *view = unit ? view_make(unit, NULL, NULL) : NULL;
	const char *name = either(unit_value(unit, "Container", "ServiceName"), request->unit);

	if (j_get(unit, "error"))
		die("%s: %s", j_show(unit, "file"), j_str(unit, "error"));
	*ret_service = text("%s.service", name);
	if (!request->engine)
		request->engine = engine_of(view);
	/* These two go together, so one that is given sets both of the unit's aside. */
	if (!request->device && !request->backend) {
		request->device = j_str(view, "gate.device");
		if (backend_by_name(j_str(view, "gate.backend")))
			request->backend = j_str(view, "gate.backend");
	}
	return view;
}

const char *unit_device(const json_t *view, const json_t *census)
{
	const json_t *sole = NULL;

	J_FOREACH(passed, j_get(view, "passes")) {
		const char *source = j_str(passed, "source");
		const json_t *device = source ? device_passed_as(census, source) : NULL;

		if (device && sole && device != sole)
			return NULL;
		sole = device ? device : sole;
	}
	return device_id(sole);
}

static int64_t take_port(char *mapping)
{
	char *colon = strrchr(mapping, ':');
	int64_t port = parse_number(colon ? colon + 1 : mapping, 10);

	*(colon ? colon : mapping) = '\0';
	return port;
}

const char *unit_url(const json_t *view, int64_t port)
{
	const char *url = NULL;
	size_t n = 0;

	/*
	 * [[ADDRESS:]HOST-PORT:]PORT[/PROTOCOL]. Without a host port, Podman draws one at
	 * random.
	 */
	FOREACH_PODMAN_OPTION(mapping, view, "publish") {
		char *protocol = text("%s", j_str(mapping, "value")),
		     *address = strsep(&protocol, "/");
		int64_t inner = take_port(address), outer = take_port(address);
		const char *host = !*address || streq(address, "0.0.0.0") ? "127.0.0.1" :
				   streq(address, "[::]")		  ? "[::1]" :
									    address;
		const char *published = text("http://%s:%d", host, (int)min64(outer, INT32_MAX));

		if (!streq(either(protocol, "tcp"), "tcp") || http_url_fault(published))
			continue;
		if (inner == port || outer == port)
			return published;
		url = published;
		n++;
	}
	return n == 1 ? url : NULL;
}
