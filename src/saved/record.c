#include "src/saved/record.h"

#include "lib/embedded.h"
#include "lib/file.h"
#include "lib/schema.h"
#include "rules/plan/profile.h"
#include "rules/plan/secrets.h"
#include "src/planning.h"

#define SCHEMA "schemas/deployment.schema.json"

#define FOREACH_RECORDED(row)                                                                      \
	FOREACH_ROW(row##_table, tables)                                                           \
		for (const struct option_row *row = *row##_table; row->name; row++)                \
			if (json_object_get(                                                       \
				    j_get(embedded_json(SCHEMA), "properties.options.properties"), \
				    row->name))

static const struct option_row *const tables[] = { plan_options, host_options, container_options,
						   voice_options };

json_t *record_options(const struct request *request)
{
	json_t *options = json_object();

	FOREACH_RECORDED(row)
	json_object_set_new(options, row->name, option_value(request, row));
	return options;
}

/*
 * Returns the key of a list item, such as an environment variable's name or a volume's target. An
 * item on the command line replaces the saved item with the same key.
 */
static const char *item_key(const char *option, const char *item)
{
	if (streq(option, "volume") && contains(item, ":"))
		item = strchr(item, ':') + 1;
	return text("%.*s", (int)strcspn(item, streq(option, "env") ? "=" : ":"), item);
}

static json_t *merged_list(const char *option, const json_t *saved, const json_t *given)
{
	json_t *list = json_deep_copy(saved);

	J_FOREACH_STR(item, given) {
		size_t i = 0;

		while (j_at(list, i) &&
		       !streq(item_key(option, j_at(list, i)), item_key(option, item)))
			i++;
		json_array_remove(list, i);
		json_array_insert_new(list, i, j_string(item));
	}
	return list;
}

/*
 * Returns the saved --arg words followed by the given ones, unless the saved words already contain
 * that sequence.
 */
static json_t *joined_words(const json_t *saved, json_t *given)
{
	json_t *words = json_deep_copy(saved);

	if (!contains(text("\n%s\n", j_join(saved, "\n")), text("\n%s\n", j_join(given, "\n"))))
		json_array_extend(words, given);
	return words;
}

/* True if the saved option `name` must be dropped because it conflicts with a given option. */
static bool is_overruled(const struct request *given, const json_t *saved, const char *name)
{
	bool bare = given->no_container || given->python || streq(given->runtime, "none");
	bool other_engine = given->engine && !j_is(saved, "engine", given->engine);

	return ((given->user || given->rootful) && in_words("user rootful", name)) ||
	       (given->device && streq(name, "backend")) ||
	       (streq(given->backend, "cpu") && streq(name, "device")) ||
	       (given->model && in_words("need voice", name)) ||
	       ((given->exec || other_engine) && in_words("arg voice", name)) ||
	       (given->census && streq(name, "xrt-prefix")) ||
	       (given->publish && in_words("port listen", name)) ||
	       ((given->port || given->listen) && streq(name, "publish")) ||
	       (bare && in_words("runtime image network publish", name));
}

void record_apply(struct request *request, const json_t *options)
{
	const struct request given = *request;

	FOREACH_RECORDED(row)
	{
		const json_t *saved = json_object_get(options, row->name);
		json_auto_t *own = option_value(&given, row);

		if (!saved || is_overruled(&given, options, row->name))
			continue;
		if (!own)
			option_set(request, row, saved);
		else if (in_words("env volume after", row->name))
			option_set(request, row, pool_json(merged_list(row->name, saved, own)));
		else if (streq(row->name, "arg"))
			option_set(request, row, pool_json(joined_words(saved, own)));
	}
}

json_t *record_make(const struct plan *plan)
{
	struct request request = *plan->request;
	json_auto_t *variables = request.env ? json_array() : NULL,
		    *models = request.model ? json_array() : NULL;

	J_FOREACH_STR(variable, request.env)
		j_add_str(variables, j_has(request.private_env, item_key("env", variable)) ?
					     item_key("env", variable) :
					     variable);
	J_FOREACH_STR(path, request.model)
		j_add_str(models, absolute_path(path));
	request.env = variables;
	request.model = models;
	request.exec = request_public_exec(&request);
	request.engine = either(request.engine, DEFAULT_ENGINE);
	if (!profile_built_in(request.engine))
		request.engine = absolute_path(request.engine);
	request.runtime = plan->host.runtime->name;
	request.unit = plan->unit;
	request.user = plan->host.user;
	request.rootful = !plan->host.user;

	json_t *record = json_pack("{si so}", "schema_version", SCHEMA_VERSION, "options",
				   record_options(&request));

	if (j_true(request.kept, "private"))
		json_object_set_new(record, "kept",
				    json_pack("{sO sb}", "format", j_get(request.kept, "format"),
					      "private", true));
	else if (request.kept)
		j_set(record, "kept", request.kept);
	return record;
}

const char *record_private_part(const struct request *request)
{
	struct buffer b;

	if (!j_true(request->kept, "private"))
		return NULL;
	j_print(buffer_begin(&b), request->kept);
	return buffer_end(&b);
}

json_t *record_kept(const char *path, const json_t *record, bool needed)
{
	const char *private =
		text("%s/%s" KEPT_SUFFIX, path_parent(path), j_show(record, "options.unit")),
		   *problem;

	if (!j_true(record, "kept.private"))
		return j_get(record, "kept");

	json_t *kept = pool_json(read_json(private, TEXT_FILE_MAX, &problem));
	if (!kept && needed)
		die("cannot read the private settings of %s: %s", path, problem);
	return kept;
}

const char *record_find(const char *path)
{
	json_auto_t *records = list_directory(path, "*" RECORD_SUFFIX);

	if (json_array_size(records) > 1)
		die("%s contains several deployments; choose one of %s", path,
		    j_join(records, ", "));
	return endswith(path, ".json") ? path : pool_string(j_at(records, 0));
}

json_t *record_load(const char *path)
{
	json_t *record = pool_json(load_json(path, TEXT_FILE_MAX));
	const char *problem = schema_check(embedded_json(SCHEMA), record);

	if (j_int(record, "schema_version") > SCHEMA_VERSION)
		die("%s has schema version %s and was written by a newer tts-preflight; upgrade to read it",
		    path, j_show(record, "schema_version"));
	if (problem)
		die("%s is not a valid saved deployment: %s", path, problem);
	return record;
}

static void add_change(json_t *changes, const char *option, json_t *old, json_t *new)
{
	json_array_append_new(changes,
			      json_pack("{ss sO? sO?}", "option", option, "old", old, "new", new));
}

json_t *record_changes(const char *path, const json_t *record)
{
	_cleanup_free_ char *content = read_file(path, TEXT_FILE_MAX);
	json_auto_t *earlier = content ? json_loads(content, 0, NULL) : NULL;
	json_t *changes = json_array();

	FOREACH_RECORDED(row)
	{
		json_t *old = json_object_get(j_get(earlier, "options"), row->name);
		json_t *new = json_object_get(j_get(record, "options"), row->name);

		if (!earlier || (!old && !new) || json_equal(old, new))
			continue;
		if (row->type != TAKES_TEXTS)
			add_change(changes, row->name, old, new);
		J_FOREACH(item, old)
			if (!j_has(new, j_str(item, "")))
				add_change(changes, row->name, item, NULL);
		J_FOREACH(item, new)
			if (!j_has(old, j_str(item, "")))
				add_change(changes, row->name, NULL, item);
	}
	return changes;
}
