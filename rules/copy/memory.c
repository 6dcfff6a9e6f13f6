#include "rules/copy/memory.h"

#include "lib/census/describe.h"
#include "lib/number.h"
#include "rules/plan/profile.h"
#include "rules/service/estimate.h"

/*
 * Returns the memory that the copy is expected to need. `held` is what the running service uses,
 * which is a lower bound for the prediction, and a better estimate than the generic default.
 */
static int64_t need_of_copy(const struct service *service, const struct request *request,
			    int64_t held)
{
	const struct plan *plan = service->plan;

	if (request->need >= 0)
		return request->need;
	if (plan && plan_knows_need(plan))
		return max64(plan->need.bytes, held);
	if (service_estimate(service).bytes >= 0)
		return max64(service_estimate(service).bytes, held);
	return held > 0 ? held + held / 4 : parse_size(j_str(profile_built_in("generic"), "need"));
}

/* Returns why the copy does not fit on `device` (NULL for the CPU), or NULL if it fits. */
static const char *lacks_room_on(const struct service *service, const struct request *request,
				 const json_t *device)
{
	const struct host *host = service->host;
	struct placement place = { host->census, device,
				   device ? binding_backend(service->binding) :
					    backend_by_name("cpu"),
				   host->service };
	const struct headroom room = headroom_of(&place);

	place.running = host_running(host, service_census_name(service));

	int64_t need = add_known(need_of_copy(service, request, headroom_of(&place).own_bytes),
				 request->reserve);
	int64_t host_need =
		max64(j_int(place.running, "anon_bytes"),
		      service->plan && service->plan->backend ? plan_host_need(service->plan) : 0);
	/*
	 * On a discrete card that nothing else uses, let the copy try: running out of memory there
	 * harms no other process, and is a useful result.
	 */
	bool is_shared = !device || !j_false(device, "integrated") ||
			 j_count(device, "tenants") > 0 ||
			 room.bytes < room.capacity_bytes - room.capacity_bytes / 8;

	if (device && room.bytes < 0 && j_count(device, "tenants") > 0)
		return text("%s is in use, and its free memory is unknown", device_label(device));
	if (is_shared && room.bytes >= 0 && need > room.bytes)
		return text(
			"a copy needs about %s, and %s has %s free with the current services running",
			format_size(need), device ? device_label(device) : "this host's RAM",
			format_size(room.bytes));
	if (device && room.host_bytes >= 0 && host_need > room.host_bytes)
		return text("a copy needs about %s of RAM, and %s is free", format_size(host_need),
			    format_size(room.host_bytes));
	return NULL;
}

/*
 * Returns the devices that the copy might use. An engine that names no device may pick any that it
 * can open, and a service without a container can open all of them.
 */
static const json_t *possible_devices(const struct service *service)
{
	const struct binding *binding = service->binding;
	const struct backend *backend = binding_backend(binding);
	json_t *devices = pool_json(json_array());

	if (backend ? !backend->kind : profile_prefers_cpu(service->profile))
		return devices;
	FOREACH_ITEM(target, binding->targets)
		json_array_append(devices, (json_t *)target->device);
	if (binding_may_take_any_gpu(binding))
		json_array_extend(devices, binding->alternatives);
	return devices;
}

const char *copy_memory_shortage(const struct service *service, const struct request *request)
{
	const json_t *devices = possible_devices(service);

	J_FOREACH(device, devices)
		if (lacks_room_on(service, request, device))
			return lacks_room_on(service, request, device);
	return json_array_size(devices) > 0 ? NULL : lacks_room_on(service, request, NULL);
}

const char *cpu_copy_memory_shortage(const struct service *service, const struct request *request)
{
	return lacks_room_on(service, request, NULL);
}
