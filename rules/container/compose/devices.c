/* Reads the three ways a Compose service asks for a device: devices, gpus, and a reservation. */
#include "lib/formats/yaml.h"
#include "lib/number.h"
#include "rules/container/cdi.h"
#include "rules/container/compose/compose.h"
#include "rules/container/gpu-request.h"

static void read_long_device(struct container *container, const json_t *item,
			     const struct host *host)
{
	struct setting source = compose_setting(container, yaml_get(item, "source"), "devices");
	struct device_mapping *mapping;

	source.origin = compose_origin(item, "devices");
	source.written = either(source.written, "");
	mapping = container_add_mapping(container, "device", source, source.value);
	mapping->cdi = is_cdi_name(source.value);
	mapping->target = mapping->cdi ? NULL : yaml_value(item, "target");
	mapping->permissions = yaml_value(item, "permissions");
	mapping->dropped = compose_obstacle(host, SYNTAX_LONG_DEVICE);
	if (!mapping->dropped && !mapping->cdi && !(mapping->target && mapping->permissions))
		mapping->dropped = "the long syntax needs source, target and permissions";
}

static void read_device(struct container *container, const json_t *item, const struct host *host)
{
	if (!j_get(item, "short")) {
		read_long_device(container, item, host);
		return;
	}

	struct device_mapping *mapping =
		container_add_device(container, compose_setting(container, item, "devices"));
	if (mapping->cdi)
		mapping->dropped = compose_obstacle(host, SYNTAX_CDI_DEVICE);
}

/* Returns a pooled array of the strings in the YAML list under `key`. */
static json_t *values_in(const json_t *request, const char *key)
{
	json_t *values = pool_json(json_array());

	J_FOREACH(item, yaml_items(request, key))
		j_add_str(values, j_str(item, "value"));
	return values;
}

static const char *request_obstacle(const json_t *node, const struct gpu_request *request,
				    bool reserved, const struct host *host)
{
	bool counted = yaml_get(node, "count"), named = json_array_size(request->ids) > 0;
	bool nvidia =
		streq(request->driver, "nvidia") && j_has(values_in(node, "capabilities"), "gpu");
	const char *obstacle = reserved ? NULL : compose_obstacle(host, SYNTAX_GPUS_LIST);

	if (obstacle)
		return obstacle;
	if (streq(request->driver, "cdi"))
		return named ? compose_obstacle(host, SYNTAX_CDI_REQUEST) :
			       "\"driver: cdi\" needs the CDI device names in device_ids";
	if (reserved && !yaml_get(node, "capabilities"))
		return "a reservation needs capabilities: [gpu]";
	if (counted && named)
		return "count and device_ids cannot be used together";
	if (request->count == 0)
		return "it asks for 0 GPUs";
	if (request->driver && !in_words("nvidia amd", request->driver))
		return text("%s has no device driver of that name", host->runtime->title);
	obstacle = compose_obstacle(host, nvidia ? SYNTAX_NVIDIA_REQUEST : SYNTAX_OTHER_REQUEST);
	return obstacle || counted || named ? obstacle : compose_obstacle(host, SYNTAX_NO_COUNT);
}

static void read_request(struct container *container, const json_t *node, const char *key,
			 const struct host *host)
{
	struct origin origin = compose_origin(node, key);
	struct gpu_request request = { yaml_value(node, "driver"), values_in(node, "device_ids"),
				       parse_number(yaml_value(node, "count"), 10),
				       j_join(values_in(node, "capabilities"), ",") };
	const char *written = json_array_size(request.ids) ?
				      j_join(request.ids, ",") :
				      either(yaml_value(node, "count"), "all");

	origin.text = text("the request %s", compose_flow(node));
	J_FOREACH(id, yaml_items(node, "device_ids"))
		compose_setting(container, id, "device_ids");
	request.dropped = request_obstacle(node, &request, streq(key, "deploy"), host);
	container_add_request(container, (struct setting){ written, written, origin }, request);
}

void compose_read_devices(struct container *container, const json_t *service,
			  const struct host *host)
{
	const json_t *gpus = yaml_get(service, "gpus");
	struct gpu_request all = { .count = UNKNOWN,
				   .dropped = compose_obstacle(host, SYNTAX_GPUS_ALL) };

	if (!j_is(gpus, "value", "all"))
		all.dropped = "the gpus key accepts only \"all\" or a list of device requests";
	if (j_get(gpus, "value"))
		container_add_request(container, compose_setting(container, gpus, "gpus"), all);
	J_FOREACH(request, j_get(gpus, "items"))
		read_request(container, request, "gpus", host);
	J_FOREACH(request, yaml_items(service, COMPOSE_REQUESTS))
		read_request(container, request, "deploy", host);
	J_FOREACH(item, yaml_items(service, "devices"))
		read_device(container, item, host);
}
