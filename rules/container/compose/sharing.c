#include "rules/container/compose/sharing.h"

/* For these keys, a service's own value replaces the value in the service that it extends. */
#define REPLACED_KEYS "command entrypoint image network_mode runtime user userns_mode"

struct syntax_node *service_node(const char *file, const char *name)
{
	const struct syntax_file *syntax = syntax_of(file);
	struct syntax_node *found = NULL;

	if (syntax)
		FOREACH_ITEM(document, syntax->documents)
			found = syntax_member(syntax_member(document, "services"), name) ?: found;
	return found;
}

static bool is_service(const struct syntax_node *node)
{
	const struct syntax_node *services = node->parent;

	return services && streq(services->key, "services") && !services->parent->parent;
}

static void add_heirs(json_t *users, const json_t *project, const char *file, const char *name,
		      const char *key);

static void add_service(json_t *users, const json_t *project, const char *file, const char *name,
			const char *key)
{
	if (j_has(j_get(project, "merged_files"), file))
		j_add_str(users, name);
	add_heirs(users, project, file, name, key);
}

/* Adds to `users` the services that inherit a key from service `name` through "extends". */
static void add_heirs(json_t *users, const json_t *project, const char *file, const char *name,
		      const char *key)
{
	J_FOREACH(link, j_get(project, "extensions")) {
		const char *heir = j_str(link, "service"), *heirs_file = j_str(link, "file");

		if (j_is(link, "base", name) && j_is(link, "base_file", file) &&
		    !j_has(users, heir) &&
		    !(in_words(REPLACED_KEYS, key) &&
		      syntax_member(service_node(heirs_file, heir), key)))
			add_service(users, project, heirs_file, heir, key);
	}
}

/*
 * Adds to `users` the services that use a YAML node, or its member `key`. A service is added once
 * for each route (direct, alias or "extends") by which it reaches the node.
 */
static void add_users(json_t *users, const json_t *project, const struct syntax_node *node,
		      const char *key)
{
	FOREACH_ITEM(alias, node->aliases) {
		const struct syntax_node *merging = syntax_merged_into(alias);

		if (!merging || !key || !syntax_own_member(merging, key))
			add_users(users, project, merging ?: alias, key);
	}
	if (is_service(node))
		add_service(users, project, node->file->name, node->key, key);
	else if (node->parent)
		add_users(users, project, node->parent, streq(node->key, "<<") ? key : node->key);
}

bool service_may_change(struct service_editor *editor, const struct syntax_node *node,
			const char *key)
{
	json_auto_t *users = json_array();

	add_users(users, editor->project, node, key);
	if (editor->sharers) {
		json_array_extend(editor->sharers, users);
		return true;
	}
	editor->met_sharing |= json_array_size(users) > 1;
	return json_array_size(users) == 1 && j_has(users, editor->service);
}

/*
 * Copies the current value of `key` into a map that merges `shared` with "<<", so that a later
 * change to `shared` does not affect that map.
 */
static void pin_member(struct service_editor *editor, struct syntax_node *merging,
		       struct syntax_node *shared, const char *key, enum syntax_type type)
{
	struct syntax_node *member = syntax_member(shared, key);

	if (yaml_own_member(&editor->yaml, merging, key) || syntax_member(merging, key) != member)
		return;
	/* There is no scalar value that is equivalent to an absent key. */
	editor->yaml.patch->failed |= !member && type == SYNTAX_SCALAR;
	yaml_change(&editor->yaml, merging, NULL,
		    member ? yaml_copy(key, member) : yaml_new(type, key, NULL));
}

void service_unshare(struct service_editor *editor, struct syntax_node *node, const char *key,
		     enum syntax_type type)
{
	json_auto_t *heirs = json_array();

	if (!node->file || service_may_change(editor, node, key))
		return;
	/*
	 * Compose merges inherited values, so a service that extends this one cannot be made to
	 * keep the old value.
	 */
	if (is_service(node))
		add_heirs(heirs, editor->project, node->file->name, node->key, key);
	editor->yaml.patch->failed |= json_array_size(heirs) > 0;
	FOREACH_ITEM(alias, node->aliases)
		if (syntax_merged_into(alias) && key)
			pin_member(editor, syntax_merged_into(alias), node, key, type);
		else
			yaml_change(&editor->yaml, alias->parent, alias,
				    yaml_copy(alias->key, alias));
}

/*
 * Returns a copy of a shared node for one service. A map with an anchor is merged with "<<"
 * instead, so that the service still follows later changes to its other members.
 */
static struct syntax_node *private_copy(const struct service_editor *editor, const char *key,
					struct syntax_node *shared)
{
	if (shared->type != SYNTAX_MAP || !shared->anchor || editor->removes)
		return yaml_copy(key, shared);

	struct syntax_node *map = yaml_new(SYNTAX_MAP, key, NULL);
	struct syntax_node *merge = yaml_new(SYNTAX_ALIAS, "<<", shared->anchor);

	merge->target = shared;
	LIST_APPEND(map->children, merge);
	return map;
}

static struct syntax_node *claim_member(struct service_editor *editor, struct syntax_node *map,
					const char *key, enum syntax_type type)
{
	struct syntax_node *own = yaml_own_member(&editor->yaml, map, key);
	struct syntax_node *seen = syntax_resolve(own ?: syntax_member(map, key));
	bool exists = seen && seen->type != SYNTAX_SCALAR;

	editor->yaml.patch->failed |= seen && (exists ? seen->type != type : !seen->literal);
	if (exists && (!seen->file || editor->sharers))
		return seen;
	if (exists && seen != own && service_may_change(editor, seen, NULL))
		return seen;
	service_unshare(editor, map, key, type);
	if (exists && seen == own && map->file)
		return own;

	struct syntax_node *made =
		exists ? private_copy(editor, key, seen) : yaml_new(type, key, NULL);

	yaml_change(&editor->yaml, map, own, made);
	return made;
}

struct syntax_node *service_claim(struct service_editor *editor, const char *file, const char *path,
				  enum syntax_type type)
{
	const struct syntax_node *service = service_node(file, editor->service);
	json_auto_t *keys = j_split(path, ".");

	if (!service) {
		editor->yaml.patch->failed = true;
		return yaml_new(type, NULL, NULL);
	}

	struct syntax_node *node = claim_member(editor, service->parent, service->key, SYNTAX_MAP);

	J_FOREACH_STR(key, keys)
		node = claim_member(editor, node, pool_string(key),
				    j_at(keys, J_INDEX(key) + 1) ? SYNTAX_MAP : type);
	return node;
}
