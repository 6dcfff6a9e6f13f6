#include "rules/service/estimate.h"

#include "lib/embedded.h"
#include "lib/number.h"
#include "rules/container/known-server.h"
#include "rules/plan/profile.h"

static bool has_usable_plan(const struct service *service)
{
	return service->plan && service->plan->backend;
}

const json_t *service_memory_device(const struct service *service)
{
	int64_t unused;
	const json_t *loaded = service_loaded_on(service, &unused);

	if (loaded)
		return loaded;
	if (has_usable_plan(service))
		return service->plan->device;
	return service->binding && backend_is(service->binding->backend, "cpu") ? NULL :
										  service->device;
}

static double whisper_bytes_per_weight(const struct service *service, const json_t *model,
				       const char *name)
{
	const char *type = known_server_option(service_definition(service), "--compute-type");
	const json_t *stated = j_get(model, "bytes_per_weight") ?:
				       j_get(service->binding->server, "bytes_per_weight");

	if (in_globs("float32", type))
		return 4;
	if (in_globs("*16", type) && !startswith(type, "int8"))
		return 2;
	if (startswith(type, "int8") || in_globs("*int8*,*-q[2-8]_*", name))
		return 1;
	if (stated)
		return j_real(stated, "");
	/* CTranslate2 converts 16-bit weights to 32 bits on a CPU. */
	return service_memory_device(service) ? 2 : 4;
}

static struct estimate estimate_whisper(const struct service *service)
{
	const json_t *table = embedded_json(SERVERS_TABLE);
	const char *name =
		known_server_model(service_definition(service), service->binding->server);

	if (!name)
		return (struct estimate){ UNKNOWN, "its model cannot be determined" };
	J_FOREACH(model, j_get(table, "whisper_models")) {
		if (!in_globs(j_str(model, "names"), lower_case(path_name(name))))
			continue;

		double bytes = j_real(model, "weights") *
			       (whisper_bytes_per_weight(service, model, name) +
				j_real(table, "whisper_overhead.bytes_per_weight"));
		const char *fixed = service_memory_device(service) ?
					    j_str(table, "whisper_overhead.gpu") :
					    j_str(table, "whisper_overhead.cpu");

		return (struct estimate){ add_known((int64_t)bytes, parse_size(fixed)),
					  text("for the model %s", name) };
	}
	return (struct estimate){ UNKNOWN, text("the size of its model %s is not known", name) };
}

/* Clients choose Ollama's model with each request, so the largest one that it has is counted. */
static struct estimate estimate_ollama(const struct service *service)
{
	const json_t *model = service->largest_model;

	if (!model)
		return (struct estimate){ UNKNOWN, "no downloaded model of it was found", true };
	return (struct estimate){
		add_known(j_int(model, "bytes"),
			  parse_size(j_str(embedded_json(SERVERS_TABLE), "ollama_overhead.size"))),
		text("for its largest model, %s", j_show(model, "name")), true
	};
}

static struct estimate estimate_share(const struct service *service)
{
	const json_t *server = service->binding->server, *device = service_memory_device(service);
	const char *option = j_show(server, "share.option");
	const char *given = known_server_option(service_definition(service), option);
	double share = given ? strtod(given, NULL) : j_real(server, "share.default");
	int64_t capacity = device ? device_capacity(service->census, device) : UNKNOWN;

	if (capacity < 0 || !(share > 0 && share <= 1))
		return (struct estimate){ UNKNOWN,
					  "the share of a GPU that it takes is not known" };
	return (struct estimate){ (int64_t)(share * (double)capacity),
				  text("for %s %g", option, share) };
}

struct estimate service_estimate(const struct service *service)
{
	const struct plan *plan = service->plan;
	const json_t *server = service->binding ? service->binding->server : NULL;

	/* Language models differ so much in size that a typical figure would say nothing. */
	if (has_usable_plan(service) && streq(profile_task(plan->profile), "llm") &&
	    streq(plan->need.source, "typical"))
		return (struct estimate){ UNKNOWN, "its model file was not found" };
	if (has_usable_plan(service) && plan_knows_need(plan))
		return (struct estimate){ plan->need.bytes };
	if (j_is(server, "sizing", "whisper"))
		return estimate_whisper(service);
	if (j_is(server, "sizing", "ollama"))
		return estimate_ollama(service);
	if (j_is(server, "sizing", "share"))
		return estimate_share(service);
	return (struct estimate){ UNKNOWN };
}
