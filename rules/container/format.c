#include "rules/container/format.h"

#include "rules/container/gpu-request.h"

const struct format *format_of(const json_t *parsed)
{
	static const struct format *const formats[] = { &compose_format, &command_format,
							&systemd_format };

	FOREACH_ROW(format, formats)
		if (j_is(parsed, "format", (*format)->name))
			return *format;
	return &quadlet_format;
}

struct host format_host(const json_t *parsed, const struct request *request, json_t *census)
{
	const char *runtime = j_str(parsed, "runtime"), *owner = j_str(parsed, "owner");
	struct request own = *request;

	if (!runtime && format_of(parsed) == &compose_format)
		runtime = runtime_for_compose(request, census)->name;
	own.runtime = either(runtime, "podman");
	if (owner) {
		own.user = owner;
		own.rootful = streq(owner, "root");
	}
	return host_for(&own, census);
}

struct container *format_read(const json_t *parsed, const struct host *host)
{
	struct container *container = format_of(parsed)->read(parsed, host);

	/* A reader may have dropped the parts of the document that this host ignores. */
	container->source = source_describe(container->source.document ?: parsed);
	container_add_runtime_request(container, host);
	if (!container->service && in_words("always unless-stopped", container->restart.value))
		container->wanted_by = container->restart;
	return container;
}
