#include "src/services/remote.h"

#include "probes/live/registry.h"
#include "rules/container/local-image.h"
#include "src/census-source.h"
#include "src/services/runtime-checks.h"

/* Returns the reason not to query a registry about the image, or NULL to query it. */
static const char *why_unasked(const json_t *seen, const struct container *container,
			       const struct host *host)
{
	const char *name = container_image_name(container);
	const struct setting *pull = container_option(container, "pull");

	if (container->source.build || !container->image.written)
		return "the image is built on this host";
	if (!name)
		return "the name of the image is not known";
	if (j_true(seen, "image.exists") &&
	    (!pull || in_words("missing never if_not_present", pull->value)))
		return text("%s already has the image, and will not pull it", host->runtime->title);
	if (pull && streq(pull->value, "never"))
		return text("%s forbids pulling the image", pull->origin.text);
	if (startswith(name, "localhost/"))
		return "an image under localhost/ is built on this host";
	if (!host->runtime->daemon &&
	    (!contains(name, "/") || strcspn(name, ".:") > strcspn(name, "/")))
		return "the image's name has no registry, so Podman's configuration chooses one";
	return NULL;
}

static void queue(json_t *seen, const struct container *container, const struct host *host,
		  const struct request *request, const char *unasked)
{
	struct inspection how = inspection_for(host, request);

	if (!seen || !host->runtime->containers || container->source.state)
		return;
	unasked = unasked ?: why_unasked(seen, container, host);
	if (unasked) {
		j_set_str(j_object(seen, "registry"), "unasked", unasked);
		return;
	}
	how.timeout = given_or(request->timeout, REGISTRY_TIMEOUT);
	j_set(seen, "registry",
	      registry_queue(&how, container_image_name(container),
			     container_architecture(container, host)));
}

void remote_ask(json_t *seen, const struct container *container, const struct host *host,
		const struct request *request)
{
	queue(seen, container, host, request, NULL);
	registry_ask();
}

/* In a Compose project, one service may run the image that another one builds. */
static bool is_built_by_group(const struct services *services, const char *image)
{
	FOREACH_ITEM(other, services->list)
		if (service_definition(other)->source.build &&
		    streq(container_image_name(service_definition(other)), image))
			return true;
	FOREACH_ITEM(other, services->siblings)
		if (service_definition(other)->source.build &&
		    streq(container_image_name(service_definition(other)), image))
			return true;
	return false;
}

void remote_ask_services(const struct services *services, const struct request *request)
{
	FOREACH_ITEM(service, services->list) {
		const struct container *container = service_definition(service);

		queue((json_t *)service->binding->surroundings.seen, container, service->host,
		      request,
		      is_built_by_group(services, container_image_name(container)) ?
			      "the image is built on this host" :
			      NULL);
	}
	registry_ask();
	FOREACH_ITEM(service, services->list)
		if (j_get(service->binding->surroundings.seen, "registry.image"))
			service_rebind(service, &(struct intent){ 0 });
}
