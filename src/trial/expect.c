#include "src/trial/expect.h"

#include "probes/measure/measure.h"
#include "rules/container/exposure.h"
#include "src/census-source.h"

static const char *engine_to_ask(const struct binding *binding)
{
	if (binding->engine && !binding->profile)
		notice("%s is not a built-in engine, so the generic profile is used; give its profile with --engine",
		       binding->engine);
	return binding->profile ? binding->engine : "generic";
}

/*
 * Returns the device that the engine is expected to use. Returns NULL if the engine may pick any,
 * as when it is given several devices or a whole directory of them.
 */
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

void trial_adopt_definition(struct request *request, const struct service *service)
{
	if (!service) {
		request->runtime = either(request->runtime, "podman");
		request->engine = either(request->engine, "generic");
		return;
	}

	const struct binding *binding = service->binding;
	bool could_use_device = json_array_size(binding->alternatives) > 0 &&
				(binding->speech || binding->expects_gpu || !binding->task);

	request->runtime = service->host->runtime->name;
	request->engine = request->engine ?: engine_to_ask(binding);
	/*
	 * A device and a backend go together, so if either option is given, take neither from the
	 * unit.
	 */
	if (request->device || request->backend)
		return;
	request->device = expected_device(binding);
	/* Do not adopt the CPU backend if the unit passes an accelerator, which should be used. */
	if (binding->backend && (binding->backend->kind || !maps_accelerator(binding)))
		request->backend = binding->backend->name;
	else if (!service_wants_device(service) && !could_use_device)
		request->backend = "cpu";
}

void trial_drop_recommendation(struct plan *plan)
{
	plan->device = NULL;
	plan->backend = backend_by_name(plan->request->backend);
	plan->room = HEADROOM_UNKNOWN;
	plan->forecast =
		plan_uses(plan, "cpu") ? plan_forecast_on(plan, NULL) : (struct forecast){ 0 };
}

bool container_passes_devices(const struct container *unit)
{
	return unit && unit->devices.n > 0 &&
	       (unit->runtime->containers || !unit->devices.items[0]->all_of_dev);
}

void trial_measure_device(const struct request *request, json_t *census, const json_t *device)
{
	const struct probe_options options = host_probe_options(request);

	if (request->measure)
		device_measure(census, (json_t *)device, &options);
}

void trial_adopt_prediction(struct plan *plan, const struct service *service)
{
	const struct plan *own = service->plan;

	if (!own && plan->request->engine && plan_knows_need(plan))
		j_set_int(plan->observations, "predicted_bytes", plan->need.bytes);
	if (!own || !own->backend || (plan->named && plan->named->device != own->device))
		return;

	const struct forecast forecast = plan_forecast_on(own, own->device);

	if (forecast.source && plan->request->bandwidth < 0)
		plan->forecast = forecast;
	j_set_int(plan->observations, "weight_bytes", own->need.weight_bytes);
	if (plan_knows_need(own))
		j_set_int(plan->observations, "predicted_bytes", own->need.bytes);
}
