#include "src/services/endpoint.h"

#include "lib/net/http.h"
#include "rules/container/port.h"

static const char *url_at(const char *address, int64_t port)
{
	if (!address || streq(address, "0.0.0.0"))
		address = "127.0.0.1";
	else if (streq(address, "[::]"))
		address = "[::1]";

	const char *url = text("http://%s:%d", address, (int)min64(port, INT32_MAX));
	return http_url_fault(url) ? NULL : url;
}

const char *endpoint_url(const struct container *container, int64_t port)
{
	const char *last = NULL;
	size_t n = 0;

	if (!container)
		return NULL;

	const struct ports ports = container_host_ports(container);
	FOREACH_ITEM(published, ports.list) {
		const char *url = url_at(published->address, published->host_port);

		if (published->protocol || published->host_port < 0 || !url)
			continue;
		if (published->container_port == port || published->host_port == port)
			return url;
		last = url;
		n++;
	}
	return n == 1 ? last : NULL;
}

/*
 * Only these environment variables hold the engine's own key. Others, such as OPENAI_API_KEY, hold
 * the key of an external API that the engine calls.
 */
const char *endpoint_api_key(const struct container *container)
{
	static const char *const names[] = { "API_KEY", "LLAMA_API_KEY", "LOCALAI_API_KEY",
					     "VLLM_API_KEY" };
	const char *key = container ? command_option(container, "--api-key")->value : NULL;

	FOREACH_ROW(name, names)
		if (container && !key && container_variable(container, *name))
			key = container_variable(container, *name)->value;
	return key;
}

static const char *url_of_server(const struct service *service)
{
	const struct container *container = service_definition(service);
	const json_t *server = service->binding->server;
	int64_t configured = container_engine_port(container, server);
	int64_t port = configured > 0 ? configured : j_int(server, "port");
	const char *url = endpoint_url(container, port);

	if (!url && (!container->runtime->containers || streq(container->network.value, "host")))
		url = url_at(NULL, port);
	if (url && j_is(server, "protocol", "wyoming"))
		return text("tcp://%s", startswith(url, "http://"));
	return url;
}

const char *transcriber_url(const struct services *services)
{
	FOREACH_ITEM(service, services->list)
		if (service->binding && j_is(service->binding->server, "task", "stt") &&
		    service_seems_to_run(service) && url_of_server(service))
			return url_of_server(service);
	return NULL;
}
