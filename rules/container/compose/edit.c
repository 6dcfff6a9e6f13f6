/* Applies the changes of a fix to the files of a Compose project. */
#include "rules/container/edit/edit.h"
#include "lib/formats/yaml.h"
#include "lib/pattern.h"
#include "lib/quote.h"
#include "rules/container/compose/compose.h"
#include "rules/container/compose/substitution.h"

#define ASSIGNMENTS "annotations environment"

struct compose_editor {
	struct service_editor editor;
	struct patch patch;
	const struct container *container;
};

/* An editable position in a YAML map or list. `node` is NULL if it has yet to be added. */
struct place {
	struct syntax_node *parent, *node;
};

/*
 * Returns the file in which to set a key. It prefers the file with the old value, then the file
 * with the key, then the file that defines the service.
 */
static const char *file_for(const struct compose_editor *e, const char *path,
			    const struct origin *old)
{
	const json_t *service = compose_service_of(e->container->source.document);
	const char *candidates[] = { old && old->index ? old->file : NULL,
				     j_str(yaml_get(service, path), "file") };

	FOREACH_ROW(file, candidates)
		if (j_has(j_get(e->editor.project, "merged_files"), *file) &&
		    service_node(*file, e->editor.service))
			return *file;
	return j_str(service, "file");
}

static struct syntax_node *node_at(const struct origin *origin)
{
	return origin && origin->index ? syntax_at(syntax_of(origin->file), origin->index) : NULL;
}

/*
 * "environment" and "annotations" can be a list or a map. Returns the form that the service uses;
 * failing that, a list if the key is a list anywhere in the file; otherwise a map.
 */
static enum syntax_type assignments_type(const struct compose_editor *e, const char *file,
					 const char *key)
{
	struct syntax_node *own =
		syntax_resolve(syntax_member(service_node(file, e->editor.service), key));

	if (own && own->type != SYNTAX_SCALAR)
		return own->type;
	if (syntax_of(file))
		FOREACH_ITEM(node, syntax_of(file)->nodes)
			if (streq(node->key, key) && node->type == SYNTAX_LIST)
				return SYNTAX_LIST;
	return SYNTAX_MAP;
}

static struct place claim_member(struct compose_editor *e, struct syntax_node *map, const char *key)
{
	service_unshare(&e->editor, map, key, SYNTAX_SCALAR);
	return (struct place){ map, yaml_own_member(&e->editor.yaml, map, key) };
}

static struct place claim_item(struct compose_editor *e, struct syntax_node *list,
			       const struct syntax_node *written)
{
	service_unshare(&e->editor, list, NULL, SYNTAX_SCALAR);
	FOREACH_ITEM(item, list->children)
		if (written && syntax_resolve(item) == written)
			return (struct place){ list, item };
	return (struct place){ list };
}

/*
 * Returns an editable position for the old value, or for a new one if `old` is NULL. For a
 * NAME=VALUE assignment, `name` is its NAME.
 */
static struct place claim(struct compose_editor *e, const char *path, const char *name,
			  const struct origin *old)
{
	struct syntax_node *written = node_at(old);
	const char *file = file_for(e, path, old);
	bool assigns = in_words(ASSIGNMENTS, path);
	struct place place;

	if (written && service_may_change(&e->editor, written, NULL))
		return (struct place){ written->parent, written };
	if (assigns && assignments_type(e, file, path) == SYNTAX_MAP)
		place = claim_member(e, service_claim(&e->editor, file, path, SYNTAX_MAP), name);
	else if (assigns || in_words(COMPOSE_LISTS, path) || (written && !written->key))
		place = claim_item(e, service_claim(&e->editor, file, path, SYNTAX_LIST), written);
	else
		place = claim_member(e, service_claim(&e->editor, file, "", SYNTAX_MAP), path);
	if (place.node && place.parent->file)
		service_unshare(&e->editor, place.node, NULL, SYNTAX_SCALAR);
	/* Unlike an assignment or a scalar, an inherited list item cannot be overridden. */
	e->patch.failed |= old && !assigns && !place.node && place.parent->type == SYNTAX_LIST;
	return place;
}

static const char *path_of(const struct origin *origin)
{
	return streq(origin->key, "deploy") ? COMPOSE_REQUESTS : either(origin->key, "environment");
}

/*
 * True if the origin is a line of an env file that only this service uses. The origin of an
 * environment variable has no key, and it has no YAML node if it is in an env file.
 */
static bool is_private_env_line(struct compose_editor *e, const struct origin *origin)
{
	return origin && !origin->key && !origin->index &&
	       env_file_variable_is_private(&e->editor, origin->file, origin->text);
}

static void remove_setting(struct compose_editor *e, const struct origin *old)
{
	if (is_private_env_line(e, old)) {
		size_t start = line_offset(patch_source(&e->patch, old->file), old->line);

		patch_remove_lines(&e->patch, old->file, (struct range){ start, start });
		return;
	}
	e->editor.removes = true;

	const struct place place = claim(e, path_of(old), old->text, old);

	e->editor.removes = false;
	e->patch.failed |= !place.node || !old->index;
	if (place.node)
		yaml_change(&e->editor.yaml, place.parent, place.node, NULL);
}

/* Returns the text to write for a value, or NULL if a variable in .env was changed instead. */
static const char *text_for(struct compose_editor *e, const struct origin *old, const char *value)
{
	const struct syntax_node *written = node_at(old);

	if (!written || written->type != SYNTAX_SCALAR)
		return compose_literal(value);
	return substitution_retarget(&e->editor, written, value);
}

static void set_assignment(struct compose_editor *e, const char *path, const char *assignment,
			   const struct origin *old)
{
	const char *value = strchr(assignment, '=') + 1;
	const char *name = text("%.*s", (int)(value - assignment) - 1, assignment);
	bool was_item = node_at(old) && !node_at(old)->key;

	if (is_private_env_line(e, old)) {
		edit_env_line(&e->patch, old->file, old->line, value);
		return;
	}

	const char *written = text_for(e, old, was_item ? assignment : value);
	if (!written)
		return;

	const struct place place = claim(e, path, name, old);
	bool is_item = place.parent->type == SYNTAX_LIST;

	if (is_item != was_item)
		written = compose_literal(is_item ? assignment : value);
	yaml_change(&e->editor.yaml, place.parent, place.node,
		    yaml_new(SYNTAX_SCALAR, is_item ? NULL : name, written));
}

static struct syntax_node *flow_list(const char *key, const char *value, char quote)
{
	struct syntax_node *list = yaml_new(SYNTAX_LIST, key, NULL);
	struct syntax_node *item = yaml_new(SYNTAX_SCALAR, NULL, value);

	list->style = '[';
	item->style = quote;
	LIST_APPEND(list->children, item);
	return list;
}

static bool has_item(const struct syntax_node *list, const char *value)
{
	if (list)
		FOREACH_ITEM(item, list->children)
			if (streq(item->value, value))
				return true;
	return false;
}

/* Builds a device reservation. It keeps the capabilities of the reservation that it replaces. */
static struct syntax_node *new_request(const struct change *change, struct syntax_node *old)
{
	struct syntax_node *request = yaml_new(SYNTAX_MAP, NULL, NULL);
	struct syntax_node *capabilities = syntax_resolve(syntax_member(old, "capabilities"));
	bool cdi = change->kind == SETTING_DEVICE;

	request->style = old && old->style == '{' ? '{' : '\0';
	LIST_APPEND(request->children, yaml_new(SYNTAX_SCALAR, "driver", cdi ? "cdi" : "nvidia"));
	LIST_APPEND(request->children, streq(change->value, "all") ?
					       yaml_new(SYNTAX_SCALAR, "count", "all") :
					       flow_list("device_ids", change->value, '"'));
	LIST_APPEND(request->children, !cdi && has_item(capabilities, "gpu") ?
					       yaml_copy("capabilities", capabilities) :
					       flow_list("capabilities", "gpu", '\0'));
	return request;
}

/*
 * Edits a list item in long syntax. Only the target of a port can be changed; anything else fails.
 */
static void set_long_port(struct compose_editor *e, const struct change *change,
			  struct syntax_node *item)
{
	struct syntax_node *target = syntax_own_member(item, "target");
	const char *port = pattern_capture("([0-9]+)(/[a-z]+)?$", change->value);

	e->patch.failed |= change->kind != SETTING_PORT || !target || !port ||
			   contains(target->value, "$") ||
			   !service_may_change(&e->editor, target, NULL);
	if (!e->patch.failed)
		yaml_change(&e->editor.yaml, item, target, yaml_new(SYNTAX_SCALAR, "target", port));
}

static void set_value(struct compose_editor *e, const char *path, const struct change *change,
		      const struct origin *old)
{
	bool requests = streq(path, COMPOSE_REQUESTS);
	const char *written = requests ? "" : text_for(e, old, change->value);

	if (!written)
		return;
	if (in_words("ports volumes", path) && node_at(old) && node_at(old)->type == SYNTAX_MAP) {
		set_long_port(e, change, node_at(old));
		return;
	}

	const struct place place = claim(e, path, NULL, old);
	yaml_change(&e->editor.yaml, place.parent, place.node,
		    requests ? new_request(change, node_at(old)) :
			       yaml_new(SYNTAX_SCALAR,
					place.parent->type == SYNTAX_MAP ? path : NULL, written));
}

/*
 * Changes a command that is written as one string. When it can be edited in place, its layout is
 * preserved, even across several lines.
 */
static void change_command_string(struct compose_editor *e, const struct change *change,
				  const struct origin *origin)
{
	const struct syntax_node *old = node_at(origin);
	const struct place place = claim(e, origin->key, NULL, origin);
	const char *word = change->replaced ? origin->written : NULL;
	const char *at = word ? strstr(old->value, word) : old->value + strlen(old->value);
	bool quoted = old->style == '"' || old->style == '\'';

	/* An argument appended to "sh -c 'engine ...'" would go to the shell, not the engine. */
	e->patch.failed |= !at || (!word && in_globs("*[\"'],*[\"']\n", old->value));
	if (e->patch.failed)
		return;
	if (place.node == old && word)
		patch_substitute(&e->patch, origin->file, old->range, word, change->value);
	else if (place.node == old)
		patch_insert(&e->patch, origin->file, old->range.end - quoted,
			     text(" %s", change->value));
	else
		yaml_change(&e->editor.yaml, place.parent, place.node,
			    yaml_new(SYNTAX_SCALAR, origin->key,
				     word ? text("%.*s%s%s", (int)(at - old->value), old->value,
						 change->value, at + strlen(word)) :
					    text("%s %s", strip(text("%s", old->value)),
						 change->value)));
}

static void change_arguments(struct compose_editor *e, const struct change *change)
{
	const struct container *container = e->container;
	size_t n = container->command.n;
	const struct origin *origin =
		change->replaced ?: (n > 0 ? &container->command.items[n - 1]->origin : NULL);
	json_auto_t *words = j_split(change->value, " ");

	if (!origin || !node_at(origin)) {
		e->patch.failed = true;
	} else if (origin->written) {
		change_command_string(e, change, origin);
	} else if (change->replaced) {
		set_value(e, origin->key, change, origin);
	} else {
		struct syntax_node *list = claim(e, origin->key, NULL, origin).parent;

		J_FOREACH_STR(word, words)
			yaml_change(&e->editor.yaml, list, NULL,
				    yaml_new(SYNTAX_SCALAR, NULL, pool_string(word)));
	}
}

static void apply_change(struct compose_editor *e, const struct change *change)
{
	const char *path = compose_key_of(*change, e->container);
	const struct origin *old = change->replaced;

	if (change->kind == SETTING_ARGUMENT) {
		change_arguments(e, change);
		return;
	}
	if (old && (!change->value || !streq(path_of(old), path))) {
		remove_setting(e, old);
		old = NULL;
	}
	if (change->value && in_words(ASSIGNMENTS, path))
		set_assignment(e, path,
			       change->kind == SETTING_GROUP ? KEEP_GROUPS_ANNOTATION "=1" :
							       change->value,
			       old);
	else if (change->value)
		set_value(e, path, change, old);
}

static json_t *edits_for(const struct changes *changes, const struct container *container,
			 json_t *sharers, bool *ret_met_sharing)
{
	struct compose_editor e = { { { &e.patch },
				      container->source.project,
				      container->source.compose_service,
				      sharers },
				    .container = container };

	FOREACH_ITEM(change, changes->list)
		apply_change(&e, change);
	if (!e.patch.failed)
		yaml_editor_finish(&e.editor.yaml);
	*ret_met_sharing = e.editor.met_sharing;
	return patch_edits(&e.patch);
}

struct file_edits compose_edit(const struct changes *changes, const struct container *container,
			       const struct host *host)
{
	bool met_sharing;
	struct file_edits edits = { edits_for(changes, container, NULL, &met_sharing),
				    .project =
					    j_join(j_get(container->source.project, "files"), ":"),
				    .name = container->source.compose_service };

	if (met_sharing) {
		edits.sharers = pool_json(json_array());
		edits.shared = edits_for(changes, container, edits.sharers, &met_sharing);
	}
	return edits;
}
