/* Collects the requirements of a Compose service that "compose config" cannot check. */
#include "lib/embedded.h"
#include "lib/formats/yaml.h"
#include "rules/container/compose/compose.h"

static void note_unexamined(struct container *container, const json_t *node, const char *path)
{
	struct origin origin = compose_origin(node, NULL);

	origin.text = path;
	container->unexamined = container->unexamined ?: pool_copy(&origin, sizeof(origin));
}

/*
 * Records the first setting under `node` that no rule checks. `known` holds globs of the key paths
 * that need no check.
 */
static void examine(struct container *container, const json_t *node, const char *path,
		    const char *known)
{
	const char *key;
	json_t *member;

	if (in_globs(known, path) || in_globs("x-*,*.x-*", path) || j_is(node, "type", "null"))
		return;
	if (j_get(node, "value") && !in_globs(known, text("%s=%s", path, j_str(node, "value"))))
		note_unexamined(container, node, path);
	J_FOREACH(item, j_get(node, "items"))
		examine(container, item, path, known);
	json_object_foreach(j_get(node, "members"), key, member)
		examine(container, member, *path ? text("%s.%s", path, key) : key, known);
}

const char *compose_real_name(const json_t *project, const char *kind, const char *key)
{
	const json_t *node = json_object_get(yaml_members(j_get(project, "document"), kind), key);
	const char *name = either(yaml_value(node, "name"), yaml_value(node, "external.name"));

	if (name || streq(yaml_value(node, "external"), "true"))
		return either(name, key);
	return text("%s_%s", j_show(project, "name"), key);
}

static void add_resource(struct container *container, const json_t *project, const char *kind,
			 const char *key)
{
	const json_t *node = json_object_get(
		yaml_members(j_get(project, "document"), text("%ss", kind)), either(key, ""));
	const char *name =
		either(yaml_value(node, "external.name"), either(yaml_value(node, "name"), key));

	if (yaml_get(node, "external.name") ||
	    streq(lower_case(either(yaml_value(node, "external"), "")), "true"))
		LIST_APPEND(container->prerequisites,
			    POOL_NEW(struct prerequisite, kind, name, compose_origin(node, NULL)));
	else if (node && !made_of(name, "_.-"))
		note_unexamined(container, node, text("the name of the %s %s", kind, key));
	else if (node)
		examine(container, node, kind,
			"*.external,volume.name,*.labels,network.driver=bridge,volume.driver=local,network.internal");
}

void compose_read_prerequisites(struct container *container, const json_t *project,
				const json_t *service)
{
	const json_t *networks = yaml_get(service, "networks");
	const char *name;
	json_t *node;

	examine(container, service, "",
		j_join(j_get(embedded_json("rules/data/run-options.json"), "compose_keys"), ","));
	J_FOREACH(item, j_get(networks, "items"))
		add_resource(container, project, "network", j_str(item, "value"));
	json_object_foreach(j_get(networks, "members"), name, node)
		add_resource(container, project, "network", name);
	if (!networks && !container->network.written)
		add_resource(container, project, "network", "default");
	J_FOREACH(volume, yaml_items(service, "volumes"))
		if (streq(yaml_value(volume, "type"), "volume"))
			add_resource(container, project, "volume", yaml_value(volume, "source"));
}
