#include "lib/formats/compose/project.h"

#include "lib/formats/compose/merge.h"
#include "lib/formats/compose/variables.h"
#include "lib/formats/yaml.h"
#include "lib/pool.h"

#define REMOTE "*://*,git@*"

struct loader {
	const struct compose_source *source;
	json_t *project;
	int64_t budget;
	json_t *including; /* stack of the files being included, outermost first */
	json_t *extending; /* stack of the services being extended, as "SERVICE of FILE" */
	const char *error; /* The first error. Once it is set, results are empty or NULL. */
};

/* State shared by the files of one project. An included project gets a separate context. */
struct context {
	const char *directory;
	json_t *variables;
};

static void *failed(struct loader *l, const char *error)
{
	l->error = either(l->error, error);
	return NULL;
}

static const char *full_path(const char *directory, const char *path)
{
	json_auto_t *node =
		json_pack("{so so}", "directory", j_string(directory), "value", j_string(path));

	return compose_path(node, NULL);
}

/* Returns a path for messages: relative to the working directory if the file is below it. */
static const char *short_path(const struct loader *l, const char *path)
{
	return either(startswith(path, text("%s/", l->source->cwd)), path);
}

/* Reads a file. `wanted_by` is the node that requires the file, or NULL if the file is optional. */
static const char *read_source(struct loader *l, const char *path, const json_t *wanted_by)
{
	const char *cause = NULL, *content = l->error ? NULL : l->source->read(path, &cause);

	if (content)
		j_add_once(j_array(l->project, "sources"), path);
	else if (cause)
		failed(l, text("%s: %s", short_path(l, path), cause));
	else if (j_get(wanted_by, "line"))
		failed(l, yaml_error(wanted_by, "%s does not exist", short_path(l, path)));
	else if (wanted_by)
		failed(l, text("%s does not exist", short_path(l, path)));
	return content;
}

/* Returns a new object of nodes by variable name, or NULL if the file is missing or invalid. */
static json_t *read_env_file(struct loader *l, const char *path, const json_t *known,
			     const json_t *wanted_by)
{
	const char *content = read_source(l, path, wanted_by), *error = NULL, *name;
	json_t *nodes = NULL, *node;

	if (content)
		nodes = compose_env_parse(content, short_path(l, path), known, &l->budget, &error);
	failed(l, error);
	json_object_foreach(nodes, name, node) {
		j_set_bool(node, "from_file", true);
		json_array_append_new(j_array(l->project, "private"),
				      json_pack("[o O]", j_string(name), j_get(node, "value")));
	}
	return nodes;
}

static void add_variables(struct loader *l, json_t *variables, const char *path,
			  const json_t *wanted_by)
{
	json_auto_t *nodes = read_env_file(l, path, variables, wanted_by);
	const char *name;
	json_t *node;

	json_object_foreach(nodes, name, node)
		if (!json_object_get(variables, name))
			j_set(variables, name, j_get(node, "value"));
}

static const char *substitute(const char *written, json_t *node, void *variables,
			      const char **ret_problem)
{
	struct compose_scope scope = { variables, .used = j_object(node, "uses") };
	const char *value = compose_interpolate(written, &scope, ret_problem);

	if (scope.unset)
		j_set_str(node, "unset", scope.unset);
	return value;
}

static void normalize_services(struct loader *l, json_t *document, const struct context *c)
{
	json_t *services = yaml_get(document, "services"), *service;
	const char *name;

	if (!j_is(document, "type", "map"))
		failed(l, yaml_error(document, "a Compose file must be a map with a services key"));
	else if (services && !j_is(services, "type", "map"))
		failed(l, yaml_error(services, "services must be a map of names"));
	if (l->error || !services)
		return;

	/* Work on a copy, because a YAML alias may share the node. */
	json_t *own = json_copy(services), *members = json_object();
	json_object_foreach(j_get(services, "members"), name, service)
		if (j_is(service, "type", "map") || j_get(service, "tag"))
			json_object_set_new(members, name,
					    compose_normalize(service, c->variables));
		else
			failed(l, yaml_error(service, "the service %s must be a map", name));
	json_object_set_new(own, "members", members);
	json_object_set_new(j_get(document, "members"), "services", own);
}

/* Returns a new array of the YAML documents in a file. */
static json_t *read_documents(struct loader *l, const char *path, const struct context *c,
			      const json_t *wanted_by)
{
	json_auto_t *stamp = json_pack("{so so}", "file", j_string(short_path(l, path)),
				       "directory", j_string(c->directory));
	const struct yaml_reader reader = { stamp, &l->budget, substitute, c->variables };
	const char *content = read_source(l, path, wanted_by), *error = NULL;
	json_t *documents = content ? yaml_parse(content, &reader, &error) : NULL;

	failed(l, error);
	J_FOREACH(document, documents)
		normalize_services(l, document, c);
	return documents;
}

/* Pushes `name` onto a stack. Records an error and returns false on a cycle or too deep nesting. */
static bool descend(struct loader *l, json_t *stack, const char *name, const json_t *place,
		    const char *verb)
{
	if (j_has(stack, name))
		failed(l, yaml_error(place, "%s %s itself through this line", name, verb));
	else if (json_array_size(stack) > COMPOSE_NESTING_MAX)
		failed(l, yaml_error(place, "%s %s others more than %d levels deep", j_at(stack, 0),
				     verb, COMPOSE_NESTING_MAX));
	if (!l->error)
		j_add_str(stack, name);
	return !l->error;
}

static void ascend(json_t *stack)
{
	json_array_remove(stack, json_array_size(stack) - 1);
}

static json_t *extended(struct loader *l, const json_t *document, const char *name,
			const struct context *c);

/* Returns a new reference to the service that `extends` names, or NULL. */
static json_t *base_service(struct loader *l, const json_t *document, const char *derived,
			    const json_t *extends, const struct context *c)
{
	const char *path = compose_path(yaml_get(extends, "file"), NULL);
	const char *name = either(yaml_value(extends, "service"), "");
	const struct context own = { path ? path_parent(path) : c->directory, c->variables };
	json_auto_t *other = path ? read_documents(l, path, &own, extends) : NULL;

	if (path)
		document = json_array_get(other, 0);
	if (!json_object_get(yaml_members(document, "services"), name))
		return failed(l, yaml_error(extends, "there is no service \"%s\" to extend in %s",
					    name, short_path(l, either(path, "this file"))));
	json_array_append_new(j_array(l->project, "extensions"),
			      json_pack("{sO so sO so}", "file", j_get(extends, "file"), "service",
					j_string(derived), "base_file", j_get(document, "file"),
					"base", j_string(name)));
	return extended(l, document, name, &own);
}

/* Returns a new reference to a service merged with the services that it extends, or NULL. */
static json_t *extended(struct loader *l, const json_t *document, const char *name,
			const struct context *c)
{
	json_t *service = json_object_get(yaml_members(document, "services"), name);
	const json_t *extends = yaml_get(service, "extends");

	if (!extends)
		return json_incref(service);
	if (!descend(l, l->extending, text("%s of %s", name, j_show(document, "file")), extends,
		     "extends"))
		return NULL;

	json_auto_t *tagged = base_service(l, document, name, extends, c);
	ascend(l->extending);
	failed(l, yaml_spend(&l->budget, max64(j_int(tagged, "size"), 0), extends));
	if (l->error)
		return NULL;

	json_auto_t *base = compose_apply_tags(tagged), *merged = compose_merge(base, service, "");
	json_t *whole = json_copy(merged);

	json_object_set_new(whole, "members", json_copy(j_get(merged, "members")));
	json_object_del(j_get(whole, "members"), "extends");
	j_set(whole, "file", j_get(service, "file"));
	j_set(whole, "line", j_get(service, "line"));
	j_set_int(whole, "size", j_int(base, "size") + j_int(service, "size"));
	return whole;
}

static void extend_services(struct loader *l, json_t *document, const struct context *c)
{
	json_auto_t *whole = json_object();
	const char *name;
	json_t *service;

	json_object_foreach(yaml_members(document, "services"), name, service)
		json_object_set_new(whole, name, extended(l, document, name, c));
	json_object_update(yaml_members(document, "services"), whole);
}

/* Merges `over` into `*base`, replacing `*base`. Either may be NULL. */
static void merge_over(json_t **base, const json_t *over)
{
	json_t *merged = over ? compose_merge(*base, over, "") : json_incref(*base);

	json_decref(*base);
	*base = merged;
}

/* Returns a new array of a list's items, or of the node alone if it is not a list. */
static json_t *one_or_several(json_t *node)
{
	return j_get(node, "items") ? json_incref(j_get(node, "items")) : json_pack("[O*]", node);
}

static json_t *load_file(struct loader *l, const char *path, const struct context *c,
			 const json_t *wanted_by);

/* Loads one include entry as a separate project. Returns a new document, or NULL. */
static json_t *load_included(struct loader *l, json_t *entry, const struct context *outer)
{
	json_auto_t *paths =
		one_or_several(j_get(entry, "value") ? entry : yaml_get(entry, "path"));
	json_auto_t *env_files = one_or_several(yaml_get(entry, "env_file"));
	json_auto_t *variables = json_copy(outer->variables), *document = NULL;
	const char *first = compose_path(json_array_get(paths, 0), NULL);

	if (!first)
		return failed(l, yaml_error(entry, "an entry of include needs a path"));
	if (in_globs(REMOTE, j_str(json_array_get(paths, 0), "value"))) {
		json_array_append(j_array(l->project, "left_out"), entry);
		return NULL;
	}

	const struct context c = { either(compose_path(yaml_get(entry, "project_directory"), NULL),
					  path_parent(first)),
				   variables };
	J_FOREACH(file, env_files)
		add_variables(l, variables, either(compose_path(file, NULL), "/"), file);
	if (json_array_size(env_files) == 0)
		add_variables(l, variables, text("%s/.env", c.directory), NULL);
	J_FOREACH(path, paths) {
		json_auto_t *part = load_file(l, either(compose_path(path, NULL), "/"), &c, path);

		merge_over(&document, part);
	}

	json_t *settled = document && !l->error ? compose_apply_tags(document) : NULL;
	json_object_del(j_get(settled, "members"), "name");
	return settled;
}

static json_t *load_file(struct loader *l, const char *path, const struct context *c,
			 const json_t *wanted_by)
{
	json_t *whole = NULL;

	if (!descend(l, l->including, short_path(l, path), wanted_by, "includes"))
		return NULL;

	json_auto_t *documents = read_documents(l, path, c, wanted_by);
	j_add_once(j_array(l->project, "merged_files"), short_path(l, path));
	J_FOREACH(document, documents) {
		J_FOREACH(entry, yaml_items(document, "include")) {
			json_auto_t *included = l->error ? NULL : load_included(l, entry, c);

			merge_over(&whole, included);
		}
		extend_services(l, document, c);
		if (!l->error)
			merge_over(&whole, document);
	}
	ascend(l->including);
	return whole;
}

static void add_first_that_exists(struct loader *l, json_t *paths, const char *directory,
				  const char *names)
{
	json_auto_t *choices = j_split(names, " ");

	J_FOREACH_STR(name, choices)
		if (read_source(l, full_path(directory, name), NULL)) {
			j_add_str(paths, full_path(directory, name));
			return;
		}
}

/* Returns a new array of the files that Compose uses when no -f option is given. */
static json_t *default_files(struct loader *l, const struct context *c)
{
	json_auto_t *listed = j_split(j_str(c->variables, "COMPOSE_FILE"), ":");
	json_t *paths = json_array();

	J_FOREACH_STR(path, listed)
		j_add_str(paths, full_path(c->directory, path));
	if (json_array_size(paths) > 0)
		return paths;
	add_first_that_exists(l, paths, c->directory, COMPOSE_FILES);
	add_first_that_exists(l, paths, c->directory, COMPOSE_OVERRIDES);
	return paths;
}

/*
 * Normalizes a project name as Compose does: only lower-case letters, digits, _ and - are kept, and
 * leading _ and - are removed.
 */
static const char *project_name(const char *wanted)
{
	char *name = lower_case(wanted), *end = name;

	for (const char *s = name; *s; s++)
		if (strchr("abcdefghijklmnopqrstuvwxyz0123456789_-", *s))
			*end++ = *s;
	*end = '\0';
	return name + strspn(name, "_-");
}

static void add_service_variables(struct loader *l, json_t *service, const struct context *c)
{
	json_t *variables = j_object(service, "variables"), *node;
	json_auto_t *known = yaml_items(service, "env_file") ? json_copy(c->variables) : NULL;
	const char *name;

	json_object_foreach(yaml_members(service, "environment"), name, node)
		if (j_get(node, "value") && !json_object_get(known, name))
			j_set(known, name, j_get(node, "value"));
	J_FOREACH(entry, yaml_items(service, "env_file")) {
		const char *path =
			compose_path(yaml_get(entry, "path"), j_str(c->variables, "HOME"));
		json_auto_t *nodes = path ? read_env_file(l, path, known, NULL) : NULL;

		if (path && !nodes && !streq(yaml_value(entry, "required"), "false"))
			json_array_append(j_array(service, "absent"), yaml_get(entry, "path"));
		json_object_update(variables, nodes);
		json_object_foreach(nodes, name, node)
			if (!json_object_get(known, name))
				j_set(known, name, j_get(node, "value"));
	}
	json_object_update(variables, yaml_members(service, "environment"));
}

static void finish(struct loader *l, const json_t *tagged, const struct context *c)
{
	json_t *document = compose_apply_tags(tagged), *service;
	const char *name = either(j_str(c->variables, "COMPOSE_PROJECT_NAME"),
				  either(yaml_value(document, "name"), path_name(c->directory)));

	json_object_set_new(l->project, "document", document);
	j_set_str(l->project, "name", project_name(name));
	j_set_str(l->project, "directory", c->directory);
	j_set(l->project, "variables", c->variables);
	j_set_str(l->project, "home", j_str(c->variables, "HOME"));
	json_object_set_new(l->project, "profiles",
			    j_split(j_str(c->variables, "COMPOSE_PROFILES"), ", "));
	json_object_foreach(yaml_members(document, "services"), name, service)
		add_service_variables(l, service, c);
}

json_t *compose_load(const struct compose_source *source, const char *directory,
		     const json_t *files, const char **ret_error)
{
	json_auto_t *project = json_object(), *including = json_array(), *extending = json_array();
	json_auto_t *variables = json_object(), *paths = json_array(), *document = NULL;
	struct loader l = { source, project, YAML_NODES_MAX, including, extending };

	J_FOREACH_STR(file, files)
		j_add_str(paths, full_path(source->cwd, file));

	const struct context c = { j_at(paths, 0) ? pool_string(path_parent(j_at(paths, 0))) :
						    full_path(source->cwd, directory),
				   variables };

	json_object_update(variables, (json_t *)source->environment);
	add_variables(&l, variables, full_path(c.directory, ".env"), NULL);
	if (json_array_size(paths) == 0)
		json_array_extend(paths, pool_json(default_files(&l, &c)));
	J_FOREACH_STR(path, paths) {
		json_auto_t *part = load_file(&l, path, &c, project);

		merge_over(&document, part);
		j_add_str(j_array(project, "files"), short_path(&l, path));
	}
	if (!document)
		failed(&l, text("%s: the file is empty",
				either(j_at(j_get(project, "files"), 0), directory)));
	else if (!l.error)
		finish(&l, document, &c);
	*ret_error = l.error;
	return l.error ? NULL : json_incref(project);
}

bool compose_is_enabled(const json_t *project, const json_t *service)
{
	const json_t *active = j_get(project, "profiles");

	J_FOREACH(profile, yaml_items(service, "profiles"))
		if (j_has(active, j_str(profile, "value")))
			return true;
	return json_array_size(yaml_items(service, "profiles")) == 0 || j_has(active, "*");
}
