/* The steps of services_find() that query Docker, Podman, Compose and the Quadlet generator. */
#include "lib/file.h"
#include "probes/files/generator.h"
#include "probes/live/runtime-query.h"
#include "rules/container/format.h"
#include "src/services/remote.h"
#include "src/services/runtime-checks.h"
#include "src/services/search.h"

void search_ask_early(const struct search *s)
{
	/*
	 * The census is not available yet, so choose the runtime from a minimal stand-in for it. A
	 * wrong guess only wastes one query.
	 */
	json_t *installed = pool_json(json_pack(
		"{s{sb} s{sb sb}}", "docker", "installed", find_in_path("docker") != NULL, "podman",
		"installed", find_in_path("podman") != NULL, "compose_installed", true));

	J_FOREACH(document, s->request.census ? NULL : j_get(s->files, "units")) {
		const struct host host = format_host(document, &s->request, installed);

		if (!source_describe(document).disabled)
			queue_runtime_queries(format_read(document, &host), &host, &s->request);
	}
	runtime_query_start();
}

void search_ask_generator(const struct search *s)
{
	json_auto_t *quadlets = json_array();

	J_FOREACH(document, j_get(s->files, "units"))
		if (format_of(document) == &quadlet_format)
			json_array_append(quadlets, document);
	generator_ask(quadlets, format_host(NULL, &s->request, s->census).service,
		      s->options.timeout);
}

static void bind_with_answers(struct service *service, const struct request *request)
{
	const struct binding *binding = service->binding;

	ask_programs((json_t *)binding->surroundings.seen, binding->container, binding->host,
		     request);
	if (j_true(binding->surroundings.seen, "image.exists"))
		service_rebind(service, &(struct intent){ 0 });
}

void search_ask_programs(const struct search *s)
{
	FOREACH_OWN_SERVICE(service, s)
		queue_runtime_queries(service_definition(service), service->host, &s->request);
	FOREACH_ITEM(service, s->found->siblings)
		queue_runtime_queries(service_definition(service), service->host, &s->request);
	FOREACH_OWN_SERVICE(service, s)
		bind_with_answers(service, &s->request);
	FOREACH_ITEM(service, s->found->siblings)
		bind_with_answers(service, &s->request);
	if (s->request.remote)
		remote_ask_services(s->found, &s->request);
}
