#include "src/saved/record.h"

#include "lib/embedded.h"
#include "lib/file.h"
#include "lib/quote.h"
#include "lib/schema.h"
#include "lib/secret.h"
#include "probes/files/audited.h"
#include "rules/container/format.h"
#include "rules/plan/profile.h"
#include "src/deployment.h"

#define SCHEMA "schemas/deployment.schema.json"
#define WITHHELD "(secret)"

#define FOREACH_RECORDED(row)                                                                      \
	FOREACH_ROW(row##_table, tables)                                                           \
		for (const struct option_row *row = *row##_table; row->name; row++)                \
			if (json_object_get(                                                       \
				    j_get(embedded_json(SCHEMA), "properties.options.properties"), \
				    row->name))

static const struct option_row *const tables[] = { plan_options, host_options, container_options };

json_t *record_options(const struct request *request)
{
	json_t *options = json_object();

	FOREACH_RECORDED(row)
	json_object_set_new(options, row->name, option_value(request, row));
	return options;
}

/* What an item of a list is about, so that a flag about the same takes its place. */
static const char *subject_of(const char *option, const char *item)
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
		       !streq(subject_of(option, j_at(list, i)), subject_of(option, item)))
			i++;
		json_array_remove(list, i);
		json_array_insert_new(list, i, j_string(item));
	}
	return list;
}

/* A flag also wins over the saved options that it would contradict. */
static bool is_overruled(const struct request *given, const char *name)
{
	bool bare = given->no_container || given->python || streq(given->runtime, "none");

	return ((given->user || given->rootful) && in_words("user rootful", name)) ||
	       (given->device && streq(name, "backend")) ||
	       (streq(given->backend, "cpu") && streq(name, "device")) ||
	       (given->model && streq(name, "need")) ||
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

		if (!saved || is_overruled(&given, row->name))
			continue;
		if (!own)
			option_set(request, row, saved);
		else if (in_words("env volume after", row->name))
			option_set(request, row, pool_json(merged_list(row->name, saved, own)));
	}
}

static const char *variable_name(const char *assignment)
{
	return subject_of("env", assignment);
}

static const char *without_secrets(const char *exec)
{
	json_auto_t *words = shell_split(exec), *shown = json_array();
	const char *option = "";
	bool any = false;

	J_FOREACH_STR(word, words) {
		bool secret = contains(word, "=") ? looks_secret(variable_name(word), word) :
						    *word != '-' && looks_secret(option, word);

		j_add_str(shown, secret ? WITHHELD : word);
		option = *word == '-' ? word : "";
		any |= secret;
	}
	return any ? shell_join(shown) : exec;
}

json_t *record_make(const struct plan *plan)
{
	struct request request = *plan->request;
	json_auto_t *variables = request.env ? json_array() : NULL,
		    *models = request.model ? json_array() : NULL;

	J_FOREACH_STR(variable, request.env)
		j_add_str(variables, looks_secret(variable_name(variable), variable) ?
					     variable_name(variable) :
					     variable);
	J_FOREACH_STR(path, request.model)
		j_add_str(models, absolute_path(path));
	request.env = variables;
	request.model = models;
	request.exec = request.exec ? without_secrets(request.exec) : NULL;
	request.engine = either(request.engine, DEFAULT_ENGINE);
	if (!profile_built_in(request.engine))
		request.engine = absolute_path(request.engine);
	request.runtime = plan->host.runtime->name;
	request.unit = plan->unit;
	request.user = plan->host.user;
	request.rootful = !plan->host.user;
	return json_pack("{si so}", "schema_version", SCHEMA_VERSION, "options",
			 record_options(&request));
}

const char *record_find(const char *path)
{
	json_auto_t *records = list_directory(path, "*" RECORD_SUFFIX);

	if (json_array_size(records) > 1)
		die("%s holds several deployments; name one of %s", path, j_join(records, ", "));
	return endswith(path, ".json") ? path : pool_string(j_at(records, 0));
}

static const struct container *generated_beside(const char *path, const json_t *options)
{
	const char *unit = text("%s/%s.%s", path_parent(path), j_show(options, "unit"),
				j_is(options, "runtime", "podman") ? "container" : "service");
	json_auto_t *operands = json_pack("[o]", j_string(unit));
	json_t *files = path_exists(unit) ? pool_json(audited_files(operands, NULL)) : NULL;
	const json_t *parsed = json_array_get(j_get(files, "units"), 0);
	struct host host = format_host(parsed, &(struct request){ 0 }, NULL);

	return parsed ? format_read(parsed, &host) : NULL;
}

static bool is_given(const struct request *request, const char *name)
{
	J_FOREACH_STR(variable, request->env)
		if (streq(variable_name(variable), name))
			return true;
	return false;
}

static void restore_variables(const char *path, json_t *options, const struct request *request,
			      bool needed)
{
	json_t *variables = j_get(options, "env");

	J_FOREACH_STR(name, variables) {
		if (contains(name, "="))
			continue;

		bool wanted = needed && !is_given(request, name);
		const struct container *unit = wanted ? generated_beside(path, options) : NULL;
		const struct variable *kept = unit ? container_variable(unit, name) : NULL;
		const char *value = wanted ? either(kept ? kept->value : NULL, getenv(name)) : "";

		if (!value)
			die("%s does not hold the secret %s, and no unit beside it does; give --env %s=VALUE",
			    path, name, name);
		json_array_set_new(variables, J_INDEX(name), j_string(text("%s=%s", name, value)));
	}
}

static void restore_command(const char *path, json_t *options)
{
	const struct container *unit = generated_beside(path, options);
	json_auto_t *words = shell_split(j_str(options, "exec"));
	size_t n = json_array_size(words);

	/* They are counted from the end, since a plain service's first word is its program. */
	J_FOREACH_STR(word, words) {
		size_t from_end = n - J_INDEX(word);

		if (!streq(word, WITHHELD))
			continue;
		if (!unit || unit->command.n < from_end || unit->command.n > n)
			die("%s does not hold the secret in its command line, and no unit beside it does; give --exec",
			    path);
		json_array_set_new(
			words, J_INDEX(word),
			j_string(setting_text(unit->command.items[unit->command.n - from_end])));
	}
	j_set_str(options, "exec", shell_join(words));
}

json_t *record_load(const char *path, const struct request *request, bool needs_secrets)
{
	json_t *record = pool_json(load_json(path, TEXT_FILE_MAX)),
	       *options = j_get(record, "options");
	const char *problem = schema_check(embedded_json(SCHEMA), record);

	if (j_int(record, "schema_version") > SCHEMA_VERSION)
		die("%s is of version %s, which a later tts-preflight wrote", path,
		    j_show(record, "schema_version"));
	if (problem)
		die("%s is no saved deployment: %s", path, problem);
	restore_variables(path, options, request, needs_secrets);
	if (needs_secrets && !request->exec && contains(j_str(options, "exec"), WITHHELD))
		restore_command(path, options);
	return options;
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
