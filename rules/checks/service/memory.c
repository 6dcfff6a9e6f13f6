/* Does the engine fit under its own memory limit, and beside the services that start with it? */
#include "lib/number.h"
#include "rules/judge.h"
#include "rules/service/service.h"
#include "rules/user-files.h"

#define PARTS_SHOWN 8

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

/*
 * What the members of a group that are yet to start will take from one device, or with NULL from
 * RAM: {bytes, parts[]}, and the name of one whose need is unknown as "unsized".
 */
static const json_t *demand_on(const struct service_group *group, const json_t *device)
{
	json_t *demand =
		j_object(j_object(group->totals, "memory"), either(device_id(device), "RAM"));

	if (j_get(demand, "parts"))
		return demand;
	j_array(demand, "parts");
	FOREACH_ITEM(member, group->members) {
		const char *name = service_definition(member)->name;

		if (device != (has_known_need(member) ? member->plan->device : member->device) ||
		    service_seems_to_run(member))
			continue;
		if (has_known_need(member)) {
			j_set_int(demand, "bytes",
				  add_known(j_int(demand, "bytes"), member->plan->need.bytes));
			j_add_str(
				j_array(demand, "parts"),
				j_count(demand, "parts") < PARTS_SHOWN ?
					text("%s %s", name, format_size(member->plan->need.bytes)) :
				j_count(demand, "parts") == PARTS_SHOWN ? "others" :
									  NULL);
		} else if (device) {
			j_set_str(demand, "unsized", name);
		}
	}
	return demand;
}

static void judge_shared(const struct service *service, struct findings *out)
{
	if (!service->group || !has_known_need(service) || service->plan->room.bytes < 0 ||
	    service_seems_to_run(service))
		return;

	const struct plan *plan = service->plan;
	const json_t *demand = demand_on(service->group, plan->device);
	const char *place = plan->device ? device_label(plan->device) : "this host's RAM";
	int64_t bytes = j_int(demand, "bytes");
	bool several = j_count(demand, "parts") > 1;

	out->device = plan->device;
	if (several && bytes > plan->room.bytes)
		fix(fail(out, "together the services need %s (%s), and %s has %s free",
			 format_size(bytes), j_join(j_get(demand, "parts"), ", "), place,
			 format_size(plan->room.bytes)),
		    "", "free %s, use smaller models, or move a service to another device",
		    format_size(bytes - plan->room.bytes));
	else if (j_get(demand, "unsized"))
		leaves_open(skip(out, "it shares %s with %s, whose need is unknown", place,
				 j_str(demand, "unsized")));
	else if (several)
		pass(out, "together the services need %s, and %s has %s free", format_size(bytes),
		     place, format_size(plan->room.bytes));
}

const struct rule service_memory_rules[] = {
	{ "memory.limit", &question_fits, 0, { .service = judge_limit } },
	{ "memory.shared", &question_fits, 0, { .service = judge_shared } },
	{},
};
