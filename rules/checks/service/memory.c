/* Does the engine fit under its own memory limit, and beside the services that start with it? */
#include "lib/number.h"
#include "rules/judge.h"
#include "rules/service/service.h"
#include "rules/written.h"

static bool has_known_need(const struct service *service)
{
	return service->plan && service->plan->backend && plan_knows_need(service->plan);
}

static void judge_limit(const struct service *service, struct findings *out)
{
	if (!has_known_need(service))
		return;

	const struct setting *setting = &service_definition(service)->memory_limit;
	int64_t limit = parse_runtime_size(setting->value);
	/* Memory on a GPU is not charged to a cgroup, even where it is the host's RAM. */
	int64_t need =
		service->plan->device ? plan_host_need(service->plan) : service->plan->need.bytes;

	if (limit <= 0 || limit >= need)
		return;

	/* The need is a typical figure, so only a limit far below it is sure to be fatal. */
	json_t *finding =
		found(at_origin(out, &setting->origin), limit < need / 2 ? "fail" : "warn",
		      "%s limits it to %s of RAM, and %s needs about %s, so the kernel %s kill it",
		      setting->origin.text, format_size(limit), plan_engine(service->plan),
		      format_size(need), limit < need / 2 ? "will" : "may");

	fix(leaves_open(finding), "", "raise the limit to %s or more, or remove it",
	    format_size(need));
}

/* What the services of a group that are yet to start will take from one device, or from RAM. */
struct demand {
	int64_t bytes;
	json_t *parts;
	const struct service *unsized; /* One of them whose need is not known. */
};

static struct demand demand_beside(const struct service *service)
{
	struct demand demand = { .parts = pool_json(json_array()) };

	FOREACH_ITEM(other, service->group) {
		const json_t *device = has_known_need(other) ? other->plan->device : other->device;

		if (device != service->plan->device ||
		    (other != service && service_seems_to_run(other)))
			continue;
		if (has_known_need(other)) {
			demand.bytes = add_known(demand.bytes, other->plan->need.bytes);
			j_add_str(demand.parts, text("%s %s", service_definition(other)->name,
						     format_size(other->plan->need.bytes)));
		} else if (device) {
			demand.unsized = other;
		}
	}
	return demand;
}

static void judge_shared(const struct service *service, struct findings *out)
{
	if (!has_known_need(service) || service->plan->room.bytes < 0 ||
	    service_seems_to_run(service))
		return;

	const struct plan *plan = service->plan;
	const struct demand demand = demand_beside(service);
	const char *place = plan->device ? device_label(plan->device) : "this host's RAM";

	out->device = plan->device;
	out->file = NULL;
	if (json_array_size(demand.parts) > 1 && demand.bytes > plan->room.bytes)
		fix(fail(out, "together the services need %s (%s), and %s has %s free",
			 format_size(demand.bytes), j_join(demand.parts, ", "), place,
			 format_size(plan->room.bytes)),
		    "", "free %s, use smaller models, or move a service to another device",
		    format_size(demand.bytes - plan->room.bytes));
	else if (demand.unsized)
		leaves_open(skip(out, "it shares %s with %s, whose need is unknown", place,
				 service_definition(demand.unsized)->name));
	else if (json_array_size(demand.parts) > 1)
		pass(out, "together the services need %s, and %s has %s free",
		     format_size(demand.bytes), place, format_size(plan->room.bytes));
}

const struct rule service_memory_rules[] = {
	{ "memory.limit",
	  &question_fits,
	  0,
	  { .service = judge_limit },
	  "The service's own memory limit (--memory, mem_limit, Memory= or MemoryMax=) is no less than the RAM that its engine needs. It fails below half of that, and warns above." },
	{ "memory.shared",
	  &question_fits,
	  0,
	  { .service = judge_shared },
	  "The engines that start together on one device fit there together: those of one Compose project, or the units of one directory that start at boot. One that already runs is counted by what it holds." },
	{},
};
