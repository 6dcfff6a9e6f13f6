/* Checks that a service fits under its own memory limit, and beside the other services. */
#include "lib/number.h"
#include "rules/judge.h"
#include "rules/service/estimate.h"
#include "rules/service/memory-share.h"
#include "rules/user-files.h"

#define PARTS_SHOWN 8

static bool has_known_plan(const struct service *service)
{
	return service->plan && service->plan->backend && plan_knows_need(service->plan);
}

/* Memory on a GPU is not charged to a cgroup, even where it is the host's RAM. */
static int64_t ram_requirement(const struct service *service)
{
	if (has_known_plan(service))
		return service->plan->device ? plan_host_need(service->plan) :
					       service->plan->need.bytes;
	return service_memory_device(service) ? UNKNOWN : service_estimate(service).bytes;
}

static void judge_limit(const struct service *service, struct findings *out)
{
	if (!service_definition(service))
		return;

	const struct setting *setting = &service_definition(service)->memory_limit;
	int64_t limit = parse_runtime_size(setting->value), need = ram_requirement(service);

	if (limit <= 0 || limit >= need)
		return;

	/* The requirement is an estimate, so only a limit far below it is sure to be fatal. */
	json_t *finding =
		found(at_origin(out, &setting->origin), limit < need / 2 ? "fail" : "warn",
		      "%s limits it to %s of RAM, and %s needs about %s, so the kernel %s kill it",
		      setting->origin.text, format_size(limit),
		      has_known_plan(service) ? plan_engine(service->plan) :
						j_show(service->binding->server, "name"),
		      format_size(need), limit < need / 2 ? "will" : "may");

	fix(leaves_open(finding), "", "raise the limit to %s or more, or remove it",
	    format_size(need));
}

/*
 * Sums up the segments that are not loaded yet, once for all the services that share them:
 *   bytes, firm_bytes   their requirements, with and without those of elastic servers
 *   parts[]             "NAME SIZE" for the first few
 *   unsized             the name of a service whose requirement is unknown
 */
static const json_t *demand_of(const struct service *service)
{
	const json_t *share = memory_share_of(service);
	json_t *totals = service->sharing ? service->sharing->totals : pool_json(json_object());
	json_t *demand =
		j_object(j_object(totals, "demand"), either(j_str(share, "device"), "RAM"));

	if (j_get(demand, "parts"))
		return demand;

	json_t *parts = j_array(demand, "parts");

	J_FOREACH(segment, j_get(share, "services")) {
		int64_t bytes = j_int(segment, "bytes");

		if (!j_is(segment, "counted", "needed"))
			continue;
		if (bytes < 0) {
			j_set_str(demand, "unsized", j_str(segment, "name"));
			continue;
		}
		j_set_int(demand, "bytes", add_known(j_int(demand, "bytes"), bytes));
		if (!j_true(segment, "elastic"))
			j_set_int(demand, "firm_bytes",
				  add_known(j_int(demand, "firm_bytes"), bytes));
		if (json_array_size(parts) < PARTS_SHOWN)
			j_add_str(parts,
				  text("%s %s", j_show(segment, "name"), format_size(bytes)));
		else if (json_array_size(parts) == PARTS_SHOWN)
			j_add_str(parts, "others");
	}
	return demand;
}

static const char *describe_place(const json_t *device)
{
	return device ? device_label(device) : "this host's RAM";
}

static const char *describe_demand(const struct service *service, const json_t *demand)
{
	const char *size = format_size(j_int(demand, "bytes"));

	if (j_count(demand, "parts") > 1)
		return text("together the services need %s (%s)", size,
			    j_join(j_get(demand, "parts"), ", "));
	return text("it needs about %s %s", size,
		    either(service_estimate(service).basis, "in all"));
}

static void report_shortage(struct findings *out, const char *summary, const json_t *demand,
			    int64_t free_bytes, int64_t capacity)
{
	json_t *finding =
		j_int(demand, "firm_bytes") > free_bytes ?
			fail(out, "%s, so a model will fail to load", summary) :
			leaves_open(warn(
				out,
				"%s, so the language model will run partly on the CPU, or leave no room for a service that starts later",
				summary));

	if (capacity >= 0 && j_int(demand, "bytes") > capacity)
		fix(finding, "", "use smaller models, or move a service to another device");
	else
		fix(finding, "", "free %s, use smaller models, or move a service to another device",
		    format_size(j_int(demand, "bytes") - free_bytes));
}

/* A server without a plan has no memory.fit finding, so this rule answers for it when it runs. */
static void judge_running(const struct service *service, struct findings *out)
{
	int64_t held = service_held_bytes(service);

	if (!has_known_plan(service) && held >= 0)
		decides(pass(out, "it holds %s of %s", format_size(held),
			     describe_place(out->device)),
			BASIS_OBSERVED);
}

static void judge_shared(const struct service *service, struct findings *out)
{
	bool planned = has_known_plan(service);

	/* The memory of a server that try has started is measured, so no estimate is needed. */
	if (!planned && (service->instance.trial || !service->binding || !service->binding->server))
		return;
	out->device = service_memory_device(service);
	if (service_seems_to_run(service)) {
		judge_running(service, out);
		return;
	}

	const struct estimate own = service_estimate(service);
	int64_t free_bytes = planned ? service->plan->room.bytes : service_free_bytes(service);

	if (own.bytes < 0) {
		leaves_open(skip(out, "its memory requirement is unknown, because %s",
				 either(own.basis, "nothing is known about its models")));
		return;
	}
	if (free_bytes < 0)
		return;

	const json_t *demand = demand_of(service);
	/* For a speech engine on its own, memory.fit has already said all of this. */
	bool is_news = !planned || j_count(demand, "parts") > 1;
	const char *summary = text("%s, and %s has %s free", describe_demand(service, demand),
				   describe_place(out->device), format_size(free_bytes));

	if (is_news && j_int(demand, "bytes") > free_bytes)
		report_shortage(out, summary, demand, free_bytes,
				j_int(memory_share_of(service), "capacity_bytes"));
	else if (own.doubt)
		leaves_open(skip(out, "%s", own.doubt));
	else if (j_get(demand, "unsized"))
		leaves_open(skip(out, "it shares %s with %s, whose memory requirement is unknown",
				 describe_place(out->device), j_str(demand, "unsized")));
	else if (is_news && j_count(demand, "parts") > 0)
		decides(pass(out, "%s", summary), planned ? BASIS_NONE : BASIS_INFERRED);
}

const struct rule service_memory_rules[] = {
	{ "memory.limit", &question_fits, 0, { .service = judge_limit } },
	{ "memory.shared", &question_fits, 0, { .service = judge_shared } },
	{},
};
