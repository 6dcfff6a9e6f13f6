#include "rules/service/estimate.h"

#include "lib/embedded.h"
#include "lib/number.h"
#include "lib/pattern.h"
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
	if (service->binding && backend_is(service->binding->backend, "cpu"))
		return NULL;
	if (service->binding && service->binding->server &&
	    binding_may_take_any_gpu(service->binding))
		return json_array_get(service->binding->alternatives, 0);
	return service->device;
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

/* Turns "ggml-Base.en.bin" into "-ggml-base-en-bin-", so that a glob can match whole words. */
static const char *dashed_words(const char *name)
{
	return text("-%s-", j_join(pool_json(j_split(lower_case(path_name(name)), "-_. ")), "-"));
}

static struct estimate estimate_whisper(const struct service *service)
{
	const json_t *table = embedded_json(SERVERS_TABLE);
	const char *name =
		known_server_model(service_definition(service), service->binding->server);

	if (!name)
		return (struct estimate){ UNKNOWN, "its model cannot be determined" };
	J_FOREACH(model, j_get(table, "whisper_models")) {
		if (!in_globs(j_str(model, "names"), dashed_words(name)))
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
		return (struct estimate){ UNKNOWN, "none of its downloaded models could be seen",
					  .elastic = true };
	return (struct estimate){
		add_known(j_int(model, "bytes"),
			  parse_size(j_str(embedded_json(SERVERS_TABLE), "ollama_overhead.size"))),
		text("for its largest model, %s", j_show(model, "name")), .elastic = true
	};
}

/* Estimates a language model's weights from a name such as "Llama-3.1-70B-AWQ", or gives UNKNOWN.
 */
static int64_t language_model_bytes(const struct container *container, const char *name)
{
	const char *lower = name ? lower_case(path_name(name)) : NULL;
	const char *billions = pattern_capture("[-_]([0-9]{1,4}([.][0-9]+)?)b([-_.]|$)", lower);
	bool quantized = pattern_occurs("awq|gptq|gguf|bnb|(int|fp)[48]|[48]bit|w[48]a", lower) ||
			 known_server_option(container, "--quantization -q");

	/* The lowest usual precision is assumed, so that a model is never wrongly called too large.
	 */
	return billions ? (int64_t)(strtod(billions, NULL) * (quantized ? 0.5e9 : 2e9)) : UNKNOWN;
}

/* vLLM reserves a fixed share of the GPU's memory, and exits if its model does not fit in that. */
static struct estimate estimate_share(const struct service *service)
{
	const struct container *container = service_definition(service);
	const json_t *server = service->binding->server, *device = service_memory_device(service);
	const char *given = known_server_option(container, j_str(server, "share.options"));
	const char *model = known_server_model(container, server);
	double share = given ? strtod(given, NULL) : j_real(server, "share.default");
	int64_t capacity = device ? device_capacity(service->census, device) : UNKNOWN;

	if (capacity < 0 || !(share > 0 && share <= 1))
		return (struct estimate){ UNKNOWN,
					  "the share of a GPU that it takes is not known" };

	struct estimate estimate = { (int64_t)(share * (double)capacity),
				     text("for the %g%% of the GPU that it reserves",
					  100 * share) };
	int64_t weights = language_model_bytes(container, model);
	bool is_spread = known_server_option(
		container,
		"--tensor-parallel-size -tp --pipeline-parallel-size -pp --cpu-offload-gb");

	if (weights > capacity && !is_spread)
		return (struct estimate){ weights, text("for the weights of %s", model) };
	/* A name shows neither a model's experts nor its KV cache, so it cannot prove a fit. */
	estimate.doubt = text("it is unknown whether its model fits in the %s that it reserves",
			      format_size(estimate.bytes));
	return estimate;
}

struct estimate service_estimate(const struct service *service)
{
	const struct plan *plan = service->plan;

	/* Language models differ so much in size that a typical figure would say nothing. */
	if (has_usable_plan(service) && streq(profile_task(plan->profile), "llm") &&
	    streq(plan->need.source, "typical"))
		return (struct estimate){ UNKNOWN, "its model file was not found" };
	if (has_usable_plan(service) && plan_knows_need(plan))
		return (struct estimate){ plan->need.bytes };
	if (!service->binding)
		return (struct estimate){ UNKNOWN };

	const json_t *server = service->binding->server;

	if (j_is(server, "sizing", "whisper"))
		return estimate_whisper(service);
	if (j_is(server, "sizing", "ollama"))
		return estimate_ollama(service);
	if (j_is(server, "sizing", "share"))
		return estimate_share(service);
	return (struct estimate){ UNKNOWN };
}
