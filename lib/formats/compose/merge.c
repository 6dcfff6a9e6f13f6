#include "lib/formats/compose/merge.h"

#include "lib/formats/yaml.h"
#include "lib/path.h"

/* Keys of lists that a later file replaces instead of extending. */
#define REPLACED "command entrypoint test"
/* Keys of lists that are merged without duplicates. */
#define SETS "cap_add cap_drop dns dns_opt dns_search expose links ports profiles tmpfs"

const char *compose_path(const json_t *node, const char *home)
{
	const char *path = j_str(node, "value");

	if (!path)
		return NULL;
	if (*path == '~' && home)
		path = text("%s/%s", home, path + 1);
	return path_resolve(j_show(node, "directory"), path);
}

/* Returns a shallow copy of a node, whose members or items can be changed safely. */
static json_t *editable(const json_t *node)
{
	const char *children = j_is(node, "type", "map") ? "members" : "items";
	json_t *copy = json_copy((json_t *)node);

	if (j_get(node, children))
		json_object_set_new(copy, children, json_copy(j_get(node, children)));
	return copy;
}

static json_t *map_like(const json_t *node)
{
	json_t *map = yaml_node_at(node, "map", NULL);

	j_object(map, "members");
	j_set(map, "tag", j_get(node, "tag"));
	return map;
}

static void set_member(json_t *map, const char *key, const json_t *place, const char *value)
{
	json_object_set_new(j_get(map, "members"), key,
			    yaml_node_at(place, value ? "string" : "null", value));
}

/* Expands a scalar shorthand into a new map with the one member `key`. Other nodes are copied. */
static json_t *map_of_one(const json_t *node, const char *key)
{
	if (!j_get(node, "value"))
		return editable(node);

	json_t *map = map_like(node);
	set_member(map, key, node, j_str(node, "value"));
	return map;
}

/*
 * Sets a map member from the list item "NAME=VALUE". The member's "written" text is the part of the
 * item after the "=".
 */
static void set_assigned(json_t *map, const char *name, const json_t *item, const char *value)
{
	const char *written = strchr(either(j_str(item, "written"), ""), '=');

	set_member(map, name, item, value);
	j_set_str(json_object_get(j_get(map, "members"), name), "written",
		  written ? written + 1 : NULL);
}

/* Sets a map member for a NAME that has no value, which Compose treats as NAME=${NAME}. */
static void set_inherited(json_t *map, const char *name, const json_t *place, json_t *value)
{
	const char *written = text("${%s}", name);
	json_t *member = yaml_node_at(place, "string", j_str(value, ""));

	j_set_str(member, "written", written);
	json_object_set_new(member, "uses", json_pack("{sO}", name, value));
	json_object_set_new(j_get(map, "members"), name, member);
}

static json_t *assignments(const json_t *node, const json_t *variables)
{
	if (!in_words("list map", j_str(node, "type")))
		return editable(node);

	json_t *map = map_like(node), *member;
	const char *name;

	json_object_update(j_get(map, "members"), j_get(node, "members"));
	J_FOREACH(item, j_get(node, "items")) {
		char *value = text("%s", either(j_str(item, "value"), ""));

		/*
		 * The mistake "- NAME: VALUE" yields a map. Keep it so that a rule can report it.
		 */
		if (!j_is(item, "type", "string"))
			j_set(map, "stray", item);
		else if ((name = strsep(&value, "=")))
			set_assigned(map, name, item, value);
	}
	json_object_foreach(j_get(map, "members"), name, member)
		if (j_is(member, "type", "null") && !j_get(member, "tag") &&
		    json_object_get(variables, name))
			set_inherited(map, name, member, json_object_get(variables, name));
	return map;
}

/*
 * Converts an item of devices, volumes or env_file to the long syntax. In SOURCE:TARGET:OPTIONS, a
 * device requires only SOURCE and a volume only TARGET.
 */
static json_t *long_form(const json_t *item, const char *key)
{
	if (streq(key, "env_file") || !j_is(item, "type", "string"))
		return streq(key, "env_file") ? map_of_one(item, "path") : editable(item);

	char *rest = text("%s", j_str(item, "value"));
	const char *source = strsep(&rest, ":"), *target = strsep(&rest, ":");
	json_t *map = map_like(item);

	j_set(map, "short", j_get(item, "value"));
	set_member(map, "target", item, either(target, source));
	if (streq(key, "devices")) {
		set_member(map, "source", item, source);
		set_member(map, "permissions", item, either(rest, "rwm"));
		return map;
	}
	set_member(map, "source", item, target ? source : NULL);
	set_member(map, "options", item, rest);
	set_member(map, "type", item,
		   target && *source && strchr("./~", *source) ? "bind" : "volume");
	return map;
}

static json_t *long_forms(const json_t *node, const char *key)
{
	bool one_file = streq(key, "env_file") && j_get(node, "value");

	if (!one_file && !j_is(node, "type", "list"))
		return editable(node);

	json_t *list = yaml_node_at(node, "list", NULL), *items = j_array(list, "items");
	j_set(list, "tag", j_get(node, "tag"));
	if (one_file)
		json_array_append_new(items, long_form(node, key));
	J_FOREACH(item, j_get(node, "items"))
		json_array_append_new(items, long_form(item, key));

	/*
	 * Merge the list on its own, because an item also replaces an earlier one in the same list.
	 */
	json_t *unique = compose_merge(NULL, list, key);
	json_decref(list);
	return unique;
}

static json_t *normal_build(const json_t *node, const json_t *variables)
{
	json_t *build = map_of_one(node, "context");
	const json_t *arguments = yaml_get(build, "args");

	if (arguments)
		json_object_set_new(j_get(build, "members"), "args",
				    assignments(arguments, variables));
	return build;
}

json_t *compose_normalize(const json_t *service, const json_t *variables)
{
	json_t *normal = editable(service), *members = j_get(normal, "members"), *node;
	const char *key;

	json_object_foreach(j_get(service, "members"), key, node)
		if (in_words("environment labels annotations", key))
			json_object_set_new(
				members, key,
				assignments(node, streq(key, "environment") ? variables : NULL));
		else if (in_words("devices volumes env_file", key))
			json_object_set_new(members, key, long_forms(node, key));
		else if (streq(key, "build"))
			json_object_set_new(members, key, normal_build(node, variables));
		else if (streq(key, "extends"))
			json_object_set_new(members, key, map_of_one(node, "service"));
	return normal;
}

static const char *request_identity(const json_t *request)
{
	json_auto_t *parts = json_array();

	j_add_str(parts, yaml_value(request, "driver"));
	j_add_str(parts, either(yaml_value(request, "count"), ""));
	J_FOREACH(item, yaml_items(request, "device_ids"))
		j_add_str(parts, j_str(item, "value"));
	J_FOREACH(item, yaml_items(request, "capabilities"))
		j_add_str(parts, j_str(item, "value"));
	return j_join(parts, "\n");
}

/* Returns the string by which duplicate list items are detected, or NULL if duplicates are kept. */
static const char *identity(const json_t *item, const char *key)
{
	if (streq(key, "devices") && yaml_get(item, "capabilities"))
		return request_identity(item);
	if (in_words("devices volumes", key))
		return yaml_value(item, "target");
	if (streq(key, "env_file"))
		return compose_path(yaml_get(item, "path"), NULL);
	return in_words(SETS, key) ? j_str(item, "value") : NULL;
}

static void add_items(json_t *items, json_t *places, const json_t *list, const char *key)
{
	J_FOREACH(item, j_get(list, "items")) {
		const char *name = identity(item, key);
		const json_t *place = name ? json_object_get(places, name) : NULL;

		if (place) {
			json_array_set(items, (size_t)json_integer_value(place), item);
			continue;
		}
		if (name)
			j_set_int(places, name, (int64_t)json_array_size(items));
		json_array_append(items, item);
	}
}

static json_t *merge_lists(const json_t *base, const json_t *over, const char *key)
{
	json_t *merged = json_copy((json_t *)over), *items = json_array();
	json_auto_t *places = json_object();

	add_items(items, places, base, key);
	add_items(items, places, over, key);
	json_object_set_new(merged, "items", items);
	return merged;
}

static json_t *merge_maps(const json_t *base, const json_t *over, const char *key)
{
	json_t *merged = editable(base), *members = j_get(merged, "members"), *member;
	const char *name;

	if (j_get(over, "stray"))
		j_set(merged, "stray", j_get(over, "stray"));
	json_object_foreach(j_get(over, "members"), name, member) {
		const json_t *earlier = json_object_get(members, name);

		/* An untagged null overrides an earlier value only for an environment variable. */
		if (streq(key, "environment") || !j_is(member, "type", "null") ||
		    j_get(member, "tag") || !earlier)
			json_object_set_new(members, name, compose_merge(earlier, member, name));
	}
	return merged;
}

json_t *compose_merge(const json_t *base, const json_t *over, const char *key)
{
	if (j_get(over, "tag") || j_is(base, "tag", "!reset") ||
	    !j_is(base, "type", j_str(over, "type")))
		base = NULL;
	if (j_is(over, "type", "list"))
		return merge_lists(in_words(REPLACED, key) ? NULL : base, over, key);
	if (base && j_is(over, "type", "map"))
		return merge_maps(base, over, key);
	return json_incref((json_t *)over);
}

json_t *compose_apply_tags(const json_t *node)
{
	json_t *copy = json_copy((json_t *)node), *member;
	const char *key;

	json_object_del(copy, "tag");
	if (j_get(node, "items"))
		json_object_set_new(copy, "items", json_array());
	if (j_get(node, "members"))
		json_object_set_new(copy, "members", json_object());
	J_FOREACH(item, j_get(node, "items"))
		if (!j_is(item, "tag", "!reset"))
			json_array_append_new(j_get(copy, "items"), compose_apply_tags(item));
	json_object_foreach(j_get(node, "members"), key, member)
		if (!j_is(member, "tag", "!reset"))
			json_object_set_new(j_get(copy, "members"), key,
					    compose_apply_tags(member));
	return copy;
}
