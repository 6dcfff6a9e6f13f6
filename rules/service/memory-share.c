#include "rules/service/memory-share.h"

#include "rules/service/estimate.h"

static struct placement placement_of(const struct service *service)
{
	const json_t *device = service_memory_device(service);
	const struct backend *backend = service->binding ? binding_backend(service->binding) : NULL;

	return (struct placement){ service->census, device,
				   device ? backend : backend_by_name("cpu"),
				   service->host->service };
}

int64_t service_free_bytes(const struct service *service)
{
	const struct placement place = placement_of(service);

	return headroom_of(&place).bytes;
}

int64_t service_held_bytes(const struct service *service)
{
	struct placement place = placement_of(service);
	int64_t bytes;

	if (service_loaded_on(service, &bytes))
		return bytes;
	if (!place.device && service->instance.holdings)
		return j_int(service->instance.holdings, "host_bytes");
	if (!service_definition(service))
		return UNKNOWN;
	place.running = host_running(service->host, service_census_name(service));
	bytes = headroom_of(&place).own_bytes;
	return bytes > 0 ? bytes : UNKNOWN;
}

/* In RAM, a database or a proxy counts only through the memory that is free. */
static bool has_segment(const struct service *service, const json_t *device)
{
	const json_t *own = service_memory_device(service);

	if (device ? !streq(device_id(own), device_id(device)) : own != NULL)
		return false;
	return device || (service->binding && service->binding->server) ||
	       service_estimate(service).bytes >= 0;
}

/*
 * A running service counts by what it holds, which the free memory already reflects. One that holds
 * nothing on its GPU has yet to load its model, so it counts like one that has yet to start.
 */
static bool counts_as_loaded(const struct service *service, const json_t *device)
{
	const struct instance *instance = &service->instance;

	if (service_definition(service) && !service_seems_to_run(service))
		return false;
	if (!device || service_held_bytes(service) >= 0 || !service->binding)
		return true;
	/*
	 * Without root, the service's processes may be hidden. Its model may then be loaded
	 * already, and adding its requirement to the device's used memory would count that model
	 * twice.
	 */
	if (!j_true(service->census, "tenants.complete") || j_true(instance->holdings, "hidden"))
		return true;
	return !service->binding->server && !j_true(service->profile, "loads_on_request");
}

static void add_segment(json_t *share, const struct service *service, const json_t *device)
{
	json_t *segment = j_add_object(j_array(share, "services"));
	const struct estimate estimate = service_estimate(service);
	bool loaded = counts_as_loaded(service, device);

	j_set_str(segment, "name", service->name);
	j_set_str(segment, "counted", loaded ? "held" : "needed");
	j_set_int(segment, "bytes", loaded ? service_held_bytes(service) : estimate.bytes);
	j_set_bool(segment, "elastic", !loaded && estimate.elastic);
}

const json_t *memory_share_of(const struct service *service)
{
	const struct placement place = placement_of(service);
	json_t *totals = service->sharing ? service->sharing->totals : pool_json(json_object());
	json_t *share =
		j_object(j_object(totals, "memory"), either(device_id(place.device), "RAM"));

	if (j_get(share, "services"))
		return share;

	const struct headroom room = headroom_of(&place);

	j_set_str(share, "device", device_id(place.device));
	j_set_str(share, "device_name", j_str(place.device, "name"));
	j_set_int(share, "capacity_bytes", room.capacity_bytes);
	j_set_int(share, "free_bytes", room.bytes);
	j_array(share, "services");
	if (!service->sharing) {
		add_segment(share, service, place.device);
		return share;
	}
	FOREACH_ITEM(member, service->sharing->members)
		if (has_segment(member, place.device))
			add_segment(share, member, place.device);
	return share;
}
