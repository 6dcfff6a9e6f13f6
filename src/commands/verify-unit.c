#include "src/commands/verify-unit.h"

#include "lib/net/http.h"
#include "probes/files/quadlet.h"
#include "rules/container/exposure.h"
#include "rules/container/format.h"
#include "rules/container/port.h"
#include "src/surroundings.h"

const struct container *unit_find(const struct request *request)
{
	json_auto_t *file = quadlet_find(request->user, request->unit);
	struct host unseen = host_for(request, NULL);

	if (j_get(file, "error"))
		die("%s: %s", j_show(file, "file"), j_str(file, "error"));
	return file ? quadlet_format.read(file, &unseen) : NULL;
}

/* A device and a backend go together, so either option replaces both of the unit's. */
static bool overrides_device(const struct request *request)
{
	return request->device || request->backend;
}

const char *unit_selector(const struct request *request, const struct container *unit)
{
	return overrides_device(request) || !unit || !unit->gate ? request->device :
								   unit->gate->device;
}

static const char *engine_to_ask(const struct binding *binding)
{
	if (binding->engine && !binding->profile)
		notice("%s is no built-in engine, so it is asked as generic; give its profile by --engine",
		       binding->engine);
	return binding->profile ? binding->engine : "generic";
}

/* Of several devices, or of one that comes with a whole directory, the engine may take any. */
static const char *expected_device(const struct binding *binding)
{
	const json_t *sole = NULL;
	size_t n = 0;

	if (binding->absent)
		return binding->absent;
	if (binding->intended && binding->intended_reason.origin)
		return device_id(binding->intended);
	FOREACH_ITEM(exposed, binding->exposed)
		if (exposed->by_name) {
			sole = exposed->device;
			n++;
		}
	return n == 1 ? device_id(sole) : NULL;
}

const struct container *unit_adopt(struct request *request, const struct container *unit,
				   json_t *census)
{
	if (!unit) {
		request->engine = either(request->engine, "generic");
		return NULL;
	}

	struct host host = host_for(request, census);
	unit = unit->format->read(unit->parsed, &host);

	const struct binding *binding =
		binding_resolve(&host, unit, &(struct intent){ 0 },
				(struct surroundings){ .seen = surroundings_observe(unit, &host) });
	if (!request->engine)
		request->engine = engine_to_ask(binding);
	if (overrides_device(request))
		return unit;
	request->device = expected_device(binding);
	/* An engine on the CPU is no success when its unit passes an accelerator. */
	if (binding->backend && (binding->backend->kind || !maps_accelerator(binding)))
		request->backend = binding->backend->name;
	return unit;
}

static const char *url_at(const char *address, int64_t port)
{
	if (!address || streq(address, "0.0.0.0"))
		address = "127.0.0.1";
	else if (streq(address, "[::]"))
		address = "[::1]";

	const char *url = text("http://%s:%d", address, (int)min64(port, INT32_MAX));
	return http_url_fault(url) ? NULL : url;
}

const char *unit_url(const struct container *unit, int64_t port)
{
	const char *last = NULL;
	size_t n = 0;

	if (!unit)
		return NULL;

	const struct ports ports = container_host_ports(unit);
	FOREACH_ITEM(published, ports.list) {
		const char *url = url_at(published->address, published->host_port);

		if (published->protocol || published->host_port < 0 || !url)
			continue;
		if (published->container_port == port || published->host_port == port)
			return url;
		last = url;
		n++;
	}
	return n == 1 ? last : NULL;
}
