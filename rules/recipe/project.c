#include "rules/recipe/project.h"

#include "lib/formats/requirement.h"
#include "lib/formats/toml.h"

#define NESTING_MAX 8

static struct context_file file_in(const struct install *install, const char *directory,
				   const char *name)
{
	return workspace_file(&install->context.workspace, text("%s/%s", directory, name));
}

static json_t *parse(struct context_file file)
{
	struct toml_error error;

	return file.content ? pool_json(toml_parse(file.content, &error)) : NULL;
}

struct project project_open(const struct install *install, const char *directory)
{
	const struct context_file file = file_in(install, directory, "pyproject.toml");

	return (struct project){ directory, file, parse(file) };
}

/* Returns the member of a TOML table whose normalized key is `name`, or NULL. */
static json_t *member_named(const json_t *table, const char *name)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)table, key, value)
		if (streq(requirement_name(key), name))
			return value;
	return NULL;
}

static void add_keys(json_t *names, const json_t *table)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)table, key, value)
		j_add_once(names, requirement_name(key));
}

/* Returns a TOML value, which may be one item or an array, as an array. */
static const json_t *as_array(json_t *value)
{
	return json_is_array(value) ? value : pool_json(json_pack("[O*]", value));
}

static const char *project_name(struct project project)
{
	const char *name = j_str(project.document, "project.name");

	return name ? requirement_name(name) : NULL;
}

/* Adds a list of requirements. A requirement on the project itself only adds to `extras`. */
static void add_list(const struct reader *outer, struct project project, const json_t *list,
		     json_t *extras)
{
	struct reader reader = *outer;

	reader.file = project.file.path;
	J_FOREACH_STR(written, list) {
		/* A search for the line of each item would take quadratic time in a huge list. */
		if (J_INDEX(written) < 1024)
			reader.line = context_file_line(project.file, text("\"%s", written));
		if (!extras || !streq(requirement_name(written), project_name(project))) {
			reader_add(&reader, written, false);
			continue;
		}
		J_FOREACH_STR(extra, requirement_parse(written)->extras)
			j_add_once(extras, extra);
	}
}

/*
 * Adds dependencies that are not listed in pyproject.toml. A setup.py is arbitrary code, so it is
 * understood only if it takes its list from requirements.txt.
 */
static void add_computed(const struct reader *outer, struct project project)
{
	const json_t *files =
		as_array(j_get(project.document, "tool.setuptools.dynamic.dependencies.file"));
	const char *setup = file_in(outer->install, project.directory, "setup.py").content;
	struct reader reader = *outer;

	reader.directory = project.directory;
	J_FOREACH_STR(name, files)
		reader_add_file(&reader, name);
	if (json_array_size(files) > 0)
		return;
	if (contains(setup, "requirements.txt") && contains(setup, "install_requires"))
		reader_add_file(&reader, "requirements.txt");
	else
		reader_give_up(outer, setup ? "setup.py" : "the project's list of dependencies",
			       false);
}

/* Makes PyTorch come from the index that [tool.uv.sources] gives it. */
static void follow_torch_source(const struct reader *reader, struct project project,
				struct selection selection)
{
	const json_t *uv = j_get(project.document, "tool.uv");
	struct marker_environment markers = reader->install->context.markers;

	markers.extras = selection.extras;
	J_FOREACH(source, as_array(j_get(uv, "sources.torch"))) {
		const char *extra = j_str(source, "extra"), *group = j_str(source, "group");
		const json_t *index = j_find(j_get(uv, "index"), "name", j_str(source, "index"));
		enum truth holds = marker_holds(j_str(source, "marker"), markers);

		if (holds == TRUTH_NO ||
		    (extra && !j_has(selection.extras, requirement_name(extra))) ||
		    (group && !j_has(selection.groups, requirement_name(group))))
			continue;
		/* An override is in no extra or group, so uv might not apply the source to it. */
		if ((extra || group) && requirements_find(reader->install->overrides, "torch"))
			holds = TRUTH_MAYBE;
		reader->install->torch_index =
			POOL_NEW(struct index, holds == TRUTH_YES ? j_str(index, "url") : NULL);
		return;
	}
}

/* A package that [tool.uv.sources] takes from Git or a directory may require anything. */
static void note_other_sources(const struct reader *reader, struct project project)
{
	const char *name;
	json_t *sources;

	json_object_foreach(j_get(project.document, "tool.uv.sources"), name, sources)
		J_FOREACH(source, as_array(sources))
			if (!j_get(source, "index") && !endswith(j_str(source, "url"), ".whl") &&
			    requirements_find(*reader->list, requirement_name(name)))
				reader_give_up(reader, text("the source of %s", name), false);
}

/* Adds the requirements of dependency groups, and appends any included groups to `groups`. */
static void add_groups(const struct reader *reader, struct project project, json_t *groups,
		       json_t *extras)
{
	J_FOREACH_STR(group, groups) {
		const json_t *list =
			member_named(j_get(project.document, "dependency-groups"), group);

		add_list(reader, project, list, extras);
		J_FOREACH(item, list)
			if (j_str(item, "include-group"))
				j_add_once(groups, requirement_name(j_str(item, "include-group")));
		if (streq(group, "dev"))
			add_list(reader, project,
				 j_get(project.document, "tool.uv.dev-dependencies"), extras);
	}
}

static void add_parts(const struct reader *reader, struct project project,
		      struct selection selection)
{
	const json_t *table = j_get(project.document, "project");

	if (!table || j_has(j_get(table, "dynamic"), "dependencies"))
		add_computed(reader, project);
	add_list(reader, project, j_get(table, "dependencies"), selection.extras);
	add_groups(reader, project, selection.groups, selection.extras);
	J_FOREACH_STR(extra, selection.extras) {
		if (!table || j_has(j_get(table, "dynamic"), "optional-dependencies"))
			reader_give_up(reader, text("the extra %s", extra), false);
		add_list(reader, project,
			 member_named(j_get(table, "optional-dependencies"), extra),
			 selection.extras);
	}
}

static void add_with_sources(const struct reader *outer, struct project project,
			     struct selection selection)
{
	struct reader reader = *outer;
	struct requirements own = { 0 };

	reader.list = &own;
	reader.extras = selection.extras;
	add_parts(&reader, project, selection);
	if (reader.install->installer == INSTALLER_UV) {
		/* A source applies only to a package that the project itself names. */
		if (requirements_find(own, "torch"))
			follow_torch_source(&reader, project, selection);
		note_other_sources(&reader, project);
	}
	if (project_name(project))
		LIST_APPEND(*outer->list, POOL_NEW(struct requirement, project_name(project), "",
						   .locked = true));
	FOREACH_ITEM(r, own)
		LIST_APPEND(*outer->list, r);
}

void project_add(const struct reader *outer, const char *directory, const json_t *extras)
{
	const struct project project = project_open(outer->install, directory);
	json_auto_t *selected = json_array();
	struct reader reader = *outer;

	json_array_extend(selected, (json_t *)extras);

	const char *key = text("%s[%s]", directory, j_join(selected, ","));
	if (reader.install->no_dependencies || j_has(reader.install->opened, key))
		return;
	j_add_str(reader.install->opened, key);
	if (reader.depth++ == NESTING_MAX)
		reader_give_up(outer, directory, false);
	else
		add_with_sources(&reader, project, (struct selection){ selected });
}

/*
 * uv resolves conflicting extras separately, but prefers to reuse a release that another extra
 * needs. So a PyTorch bound in an unselected extra makes the result unknown.
 */
static void note_other_bounds(const struct reader *reader, struct requirements others)
{
	json_auto_t *own = json_array();

	FOREACH_ITEM(r, *reader->list)
		j_add_str(own, streq(r->name, "torch") ? r->specifiers : NULL);
	FOREACH_ITEM(r, others)
		if (streq(r->name, "torch") && (requirement_pin(r) || requirement_has_cap(r)) &&
		    !j_has(own, r->specifiers))
			reader_give_up(
				reader,
				"the PyTorch release that uv shares between the project's extras",
				false);
}

void project_add_selected(const struct reader *outer, struct project project,
			  struct selection selection)
{
	struct install *install = outer->install;
	struct install unused = { install->context, .opened = pool_json(json_array()) };
	struct selection all = { pool_json(json_array()), pool_json(json_array()) };
	struct requirements others = { 0 };
	struct reader reader = *outer;

	add_with_sources(outer, project, selection);
	add_keys(all.extras, j_get(project.document, "project.optional-dependencies"));
	add_keys(all.groups, j_get(project.document, "dependency-groups"));
	j_add_once(all.groups, "dev");
	reader.install = &unused;
	reader.list = &others;
	add_parts(&reader, project, all);
	if (j_get(project.document, "tool.uv.conflicts")) {
		note_other_bounds(outer, others);
		return;
	}
	/* Unless they are declared to conflict, all extras and groups are resolved together. */
	FOREACH_ITEM(r, others)
		if (!requirements_find(install->overrides, r->name))
			LIST_APPEND(install->constraints, r);
	if (requirements_find(others, "torch") && !install->torch_index)
		follow_torch_source(outer, project, all);
}

static void add_index_settings(const struct reader *reader, const json_t *settings)
{
	static const char *const options[] = { "--index-url", "--extra-index-url", "--find-links" };

	J_FOREACH(index, j_get(settings, "index"))
		if (!j_true(index, "explicit"))
			reader_add_index(reader,
					 j_true(index, "default") ? "--default-index" : "--index",
					 j_str(index, "url"));
	FOREACH_ROW(option, options)
		J_FOREACH_STR(url, as_array(json_object_get(settings, *option + 2)))
			reader_add_index(reader, *option, url);
	reader->install->strategy =
		either(j_str(settings, "index-strategy"), reader->install->strategy);
}

void project_add_uv_settings(const struct reader *outer, struct project project)
{
	struct install *install = outer->install;
	const json_t *uv = j_get(project.document, "tool.uv");
	const json_t *settings = parse(file_in(install, project.directory, "uv.toml")) ?: uv;
	struct reader reader = *outer;

	reader.setting = SET_IN_CONFIGURATION;
	add_index_settings(&reader, settings);
	if (!install->syncs)
		add_index_settings(&reader, j_get(settings, "pip"));
	if (j_get(settings, "torch-backend") || j_get(settings, "pip.torch-backend"))
		install->torch_index = POOL_NEW(struct index, NULL);
	reader.list = &install->overrides;
	add_list(&reader, project, j_get(uv, "override-dependencies"), NULL);
	J_FOREACH_STR(name, j_get(uv, "exclude-dependencies"))
		LIST_APPEND(install->overrides,
			    POOL_NEW(struct requirement, requirement_name(name)));
	reader.list = &install->constraints;
	add_list(&reader, project, j_get(uv, "constraint-dependencies"), NULL);
}

static void add_names(json_t *names, const char *list)
{
	json_auto_t *parts = j_split(list, " ,");

	J_FOREACH_STR(part, parts)
		j_add_once(names, requirement_name(part));
}

static json_t *without(const json_t *names, const json_t *unwanted)
{
	json_t *kept = pool_json(json_array());

	J_FOREACH_STR(name, names)
		if (!j_has(unwanted, name))
			j_add_str(kept, name);
	return kept;
}

struct selection project_select(const struct install *install, struct project project,
				struct command_line line)
{
	const json_t *defaults = j_get(project.document, "tool.uv.default-groups");
	const json_t *all_groups = j_get(project.document, "dependency-groups");
	json_auto_t *extras = json_array(), *groups = json_array(), *usual = json_array();
	json_auto_t *no_extras = json_array(), *no_groups = json_array();
	json_t *skipped = pool_json(json_array());
	const struct {
		const char *options;
		json_t *names;
	} lists[] = {
		{ "--extra", extras },
		{ "--no-extra", no_extras },
		{ "--group --with", groups },
		{ "--no-group --without", no_groups },
		{ "--no-install-package", skipped },
	};

	if (json_is_string(defaults))
		add_keys(usual, all_groups);
	else
		add_names(usual, defaults ? j_join(defaults, " ") : "dev");
	if (in_words("1 true", j_str(install->context.env, "UV_NO_DEV")))
		j_add_str(no_groups, "dev");
	FOREACH_ITEM(argument, line.arguments) {
		FOREACH_ROW(list, lists)
			if (in_words(list->options, argument->name))
				add_names(list->names, argument->value);
		if (streq(argument->name, "--all-extras"))
			add_keys(extras, j_get(project.document, "project.optional-dependencies"));
		else if (streq(argument->name, "--all-groups"))
			add_keys(groups, all_groups);
		else if (streq(argument->name, "--no-dev"))
			j_add_str(no_groups, "dev");
		else if (streq(argument->name, "--no-default-groups"))
			json_array_clear(usual);
	}
	json_array_extend(groups, usual);
	return (struct selection){ without(extras, no_extras), without(groups, no_groups),
				   skipped };
}
