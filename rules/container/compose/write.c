/*
 * Writes Compose syntax: the values for the templates in quadlet-templates/compose, and the single
 * line that a fix suggests.
 */
#include "lib/formats/yaml.h"
#include "lib/quote.h"
#include "rules/container/cdi.h"
#include "rules/container/compose/compose.h"
#include "rules/container/ownership.h"
#include "rules/container/values.h"

static const char *request_text(const char *driver, const char *id)
{
	return text("{driver: %s, %s, capabilities: [gpu]}", driver,
		    streq(id, "all") ? "count: all" : text("device_ids: [%s]", compose_quote(id)));
}

/*
 * Every Docker Compose version accepts a CDI name in a reservation, but podman-compose never does.
 */
static void add_device(json_t *values, const struct container *container,
		       const struct device_mapping *mapping)
{
	if (streq(mapping->option, "gpus"))
		values_add_item(values, "requests", request_text("nvidia", mapping->gpu));
	else if (mapping->cdi && container->through_api)
		values_add_item(values, "requests", request_text("cdi", mapping->source));
	else if (streq(mapping->option, "device"))
		values_add_item(values, "devices", mapping->written);
}

/*
 * Unlike the short volume syntax, the long syntax allows colons in paths and does not create a
 * missing source.
 */
static void add_mount(json_t *values, const struct mount *mount)
{
	json_auto_t *options = j_split(mount->options, ",");
	const char *label = j_has(options, "z") ? "z" : j_has(options, "Z") ? "Z" : NULL;

	if (mount->made_if_missing || !(mount->host_path || mount->beside_file)) {
		values_add_item(values, "volumes", compose_quote(mount_text(mount)));
		if (!mount->host_path && mount->target &&
		    !j_has(j_get(values, "named_volumes"), mount->source))
			values_add_item(values, "named_volumes", mount->source);
		return;
	}
	values_add_item(
		values, "volumes",
		text("{type: bind, source: %s, target: %s, read_only: %s, bind: {create_host_path: false%s%s}}",
		     compose_quote(text("%s%s", mount->beside_file ? "./" : "", mount->source)),
		     compose_quote(mount->target), j_has(options, "ro") ? "true" : "false",
		     label ? ", selinux: " : "", either(label, "")));
}

json_t *compose_values(const struct container *container, const struct host *host)
{
	static const char *const lists[] = { "requests", "devices", "volumes", "named_volumes",
					     "variables" };
	const char *network = container->network.value;
	bool is_mode = in_globs("host,none,bridge,container:*", network);
	json_t *values = container_values(container);

	FOREACH_ROW(list, lists)
		values_add_item(values, *list, NULL);
	FOREACH_ITEM(mapping, container->devices)
		add_device(values, container, mapping);
	FOREACH_ITEM(mount, container->mounts)
		if (!mount->origin.kept)
			add_mount(values, mount);
	/* Compose rejects duplicate names, so write only the last assignment. */
	FOREACH_ITEM(variable, container->variables)
		if (container_variable(container, variable->name) == variable && !variable->private)
			values_add_item(values, "variables", variable_text(variable));
	j_set_str(values, "project", container_project(container));
	j_set_str(values, "network_mode", is_mode ? network : NULL);
	j_set_str(values, "external_network", is_mode ? NULL : network);
	j_set_str(values, "oci_runtime", container->oci_runtime.value);
	j_set_str(values, "userns", container->userns.value);
	j_set_bool(values, "keeps_groups", container->annotated_groups);
	j_set_bool(values, "daemon", host->runtime->daemon);
	return values;
}

static bool is_at(const json_t *node, const char *key, const struct origin *origin)
{
	return origin && streq(compose_origin(node, key).text, origin->text);
}

/* A key may appear only once in a file, so the new line repeats the list's other items. */
static const char *list_line(const struct container *container, const char *key,
			     struct change change)
{
	const json_t *list = yaml_get(compose_service_of(container->source.document), key);
	const char *file =
		either(change.replaced ? change.replaced->file : NULL, j_str(list, "file"));
	json_auto_t *items = json_array(), *values = j_split(change.value, "\n");

	J_FOREACH(item, j_get(list, "items"))
		if (j_is(item, "file", file) && !is_at(item, key, change.replaced))
			j_add_str(items, compose_flow(item));
	J_FOREACH_STR(value, values)
		j_add_once(items, compose_quote(value));
	return text("%s: [%s]", key, j_join(items, ", "));
}

const char *compose_key_of(struct change change, const struct container *container)
{
	static const char *const keys[] = {
		[SETTING_ARGUMENT] = "command",	    [SETTING_DEVICE] = "devices",
		[SETTING_GPU] = COMPOSE_REQUESTS,   [SETTING_GROUP] = "group_add",
		[SETTING_IMAGE] = "image",	    [SETTING_MOUNT] = "volumes",
		[SETTING_NETWORK] = "network_mode", [SETTING_OCI_RUNTIME] = "runtime",
		[SETTING_PORT] = "ports",	    [SETTING_USER] = "user",
		[SETTING_USERNS] = "userns_mode",   [SETTING_VARIABLE] = "environment",
	};

	if (change.kind == SETTING_DEVICE && is_cdi_name(change.value) && container->through_api)
		return COMPOSE_REQUESTS;
	/* Unlike keep-groups itself, the annotation works through Docker's API too. */
	if (change.kind == SETTING_GROUP && streq(change.value, KEEP_GROUPS))
		return "annotations";
	return keys[change.kind];
}

static const char *compose_line(struct change change, const struct container *container,
				const struct host *host)
{
	const char *key = compose_key_of(change, container);

	if (streq(key, COMPOSE_REQUESTS))
		return text(
			"deploy: {resources: {reservations: {devices: [%s]}}}",
			request_text(change.kind == SETTING_GPU ? "nvidia" : "cdi", change.value));
	if (streq(key, "annotations"))
		return "annotations: {" KEEP_GROUPS_ANNOTATION ": \"1\"}";
	if (in_words(COMPOSE_LISTS, key))
		return list_line(container, key, change);
	return text("%s: %s", key, compose_quote(change.value));
}

const struct format compose_format = {
	.name = "compose",
	.noun = "service",
	.read = compose_container,
	.values = compose_values,
	.long_mounts = true,
	.line = compose_line,
	.place = "in the service",
	.joins_values = true,
	.edit = compose_edit,
};
