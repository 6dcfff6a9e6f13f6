/* Finds the errors that make Compose reject a project: schema violations and undefined names. */
#include "lib/embedded.h"
#include "lib/formats/compose/project.h"
#include "lib/formats/yaml.h"
#include "lib/number.h"
#include "rules/container/compose/compose.h"

#define KEYS_KNOWN_BELOW version_threshold("compose_unknown_keys")

struct validator {
	struct container *container;
	const json_t *keys, *document;
	bool knows_keys;
};

static void refuse(const struct validator *v, const json_t *node, const char *cause,
		   const char *remedy)
{
	container_add_fault(v->container, compose_origin(node, NULL),
			    text("Compose refuses the project: %s", cause), remedy)
		->by_schema = true;
}

static void refuse_key(const struct validator *v, const json_t *node, const char *key,
		       const char *place)
{
	if (v->knows_keys && !startswith(key, "x-"))
		refuse(v, node, text("%s is not a valid key in %s", key, place),
		       "correct its spelling or its indentation");
}

static void check_keys(const struct validator *v, const json_t *map, const char *known,
		       const char *place)
{
	const char *key;
	json_t *node;

	json_object_foreach(j_get(map, "members"), key, node)
		if (!in_words(known, key))
			refuse_key(v, node, key, place);
}

static void check_member(const struct validator *v, const json_t *node, const char *key)
{
	const char *types, *type = j_show(node, "type");
	json_t *keys;

	json_object_foreach(j_get(v->keys, "service"), types, keys) {
		if (!in_words(j_str(keys, ""), key))
			continue;

		json_auto_t *choices = j_split(types, " ");
		if (j_get(node, "stray"))
			refuse(v, j_get(node, "stray"), text("an item of %s is not a string", key),
			       "write it as - NAME=VALUE");
		else if (!j_has(choices, type) &&
			 !(streq(type, "null") &&
			   in_words("command deploy develop entrypoint pid", key)))
			refuse(v, node,
			       text("%s must be a %s, not a %s", key, j_join(choices, " or a "),
				    type),
			       streq(type, "null") ? "remove the key, or give it a value" :
			       j_get(node, "value") && j_has(choices, "string") ?
						     "put the value in quotes" :
						     text("write it as a %s", j_at(choices, 0)));
		return;
	}
	refuse_key(v, node, key, "a service");
}

static void check_name(const struct validator *v, const json_t *place, const char *kind,
		       const char *name)
{
	if (name && *name && !json_object_get(yaml_members(v->document, kind), name))
		refuse(v, place, text("%s is not defined in the top-level %s", name, kind),
		       text("correct the name, or add it under the top-level %s", kind));
}

/* Checks that each name is defined. `names` is a YAML list, or a map with the names as keys. */
static void check_names(const struct validator *v, const json_t *names, const char *kind)
{
	const char *name;
	json_t *node;

	J_FOREACH(item, j_get(names, "items"))
		if (!j_is(item, "value", "default"))
			check_name(v, item, kind, j_str(item, "value"));
	json_object_foreach(j_get(names, "members"), name, node)
		if (!streq(name, "default") && !streq(yaml_value(node, "required"), "false"))
			check_name(v, node, kind, name);
}

static void check_references(const struct validator *v, const json_t *service, const char *name)
{
	if (!yaml_get(service, "image") && !yaml_get(service, "build") &&
	    !yaml_get(service, "provider"))
		refuse(v, service, text("the service %s has neither image nor build", name),
		       "add an image or build key to the service");
	J_FOREACH(file, j_get(service, "absent"))
		refuse(v, file, text("the env_file %s does not exist", compose_flow(file)),
		       "create the file, or correct its path");
	J_FOREACH(volume, yaml_items(service, "volumes"))
		if (streq(yaml_value(volume, "type"), "volume") && !j_get(volume, "unset"))
			check_name(v, volume, "volumes", yaml_value(volume, "source"));
	check_names(v, yaml_get(service, "depends_on"), "services");
	check_names(v, yaml_get(service, "networks"), "networks");
}

static void check_service(const struct validator *v, const json_t *service)
{
	const char *key;
	json_t *node;

	json_object_foreach(j_get(service, "members"), key, node)
		check_member(v, node, key);
	json_object_foreach(j_get(v->keys, "nested"), key, node)
		check_keys(v, yaml_get(service, key), j_str(node, ""), key);
	J_FOREACH(request, yaml_items(service, COMPOSE_REQUESTS)) {
		check_keys(v, request, j_str(v->keys, "request"), "a reservation");
		J_FOREACH(id, yaml_items(request, "device_ids"))
			if (!j_is(id, "type", "string"))
				refuse(v, id, "device_ids must be strings",
				       "put the value in quotes");
	}
}

static void validate_project(struct container *container, const json_t *project,
			     const struct host *host)
{
	struct composer composer = composer_of(host);
	const struct validator v = { container, embedded_json("rules/data/compose-keys.json"),
				     j_get(project, "document"),
				     !version_at_least(composer.version, KEYS_KNOWN_BELOW) };
	const char *name;
	json_t *service;

	if (j_count(project, "left_out") > 0)
		container->incomplete = pool_copy(
			(struct origin[]){ compose_origin(
				json_array_get(j_get(project, "left_out"), 0), "include") },
			sizeof(struct origin));
	/* podman-compose has no schema. */
	if (!composer.docker)
		return;
	check_keys(&v, v.document, j_str(v.keys, "top"), "a Compose file");
	json_object_foreach(yaml_members(v.document, "services"), name, service) {
		check_service(&v, service);
		if (compose_is_enabled(project, service) && !container->incomplete)
			check_references(&v, service, name);
	}
}

/* Compose rejects a project as a whole, so every service gets all of the project's faults. */
void compose_add_faults(struct container *container, const json_t *project, const struct host *host)
{
	/* Cache the result, so that a project is validated once and not once per service. */
	static struct {
		json_t *project, *census;
		struct container faulty;
	} last;

	if (project != last.project || host->census != last.census ||
	    host->runtime != last.faulty.runtime) {
		last.project = pool_json(json_incref((json_t *)project));
		last.census = pool_json(json_incref(host->census));
		last.faulty = (struct container){ .runtime = host->runtime };
		validate_project(&last.faulty, project, host);
	}
	FOREACH_ITEM(fault, last.faulty.faults)
		LIST_APPEND(container->faults, fault);
	container->incomplete = last.faulty.incomplete ?: container->incomplete;
}

/*
 * Returns the deepest existing node on a path such as services.tts.ports.0 or services[tts].ports.
 */
static const json_t *follow_path(const json_t *node, const char *path, size_t *ret_depth)
{
	json_auto_t *steps = j_split(path, ".[]");

	*ret_depth = 0;
	J_FOREACH_STR(step, steps) {
		const json_t *next = json_object_get(j_get(node, "members"), step) ?:
					     json_array_get(j_get(node, "items"),
							    (size_t)parse_number(step, 10));

		if (!next)
			break;
		node = next;
		(*ret_depth)++;
	}
	return node;
}

struct origin compose_origin_of_error(const json_t *project, const char *message)
{
	json_auto_t *words = j_split(message, " :'\"");
	struct origin origin = { j_at(j_get(project, "files"), 0), UNKNOWN };
	size_t deepest = 0, depth;

	J_FOREACH_STR(word, words) {
		const json_t *node = follow_path(j_get(project, "document"), word, &depth);

		if (depth <= 1)
			node = follow_path(j_get(project, "document"), text("services.%s", word),
					   &depth);
		if (depth > 1 && depth > deepest) {
			origin = compose_origin(node, NULL);
			deepest = depth;
		}
	}
	return origin;
}
