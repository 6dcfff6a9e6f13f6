#include "src/saved/secrets.h"

#include "lib/file.h"
#include "lib/quote.h"
#include "lib/secret.h"
#include "probes/files/audited.h"
#include "probes/files/variables.h"
#include "rules/plan/secrets.h"
#include "src/definition.h"
#include "src/saved/record.h"
#include "src/writers/secrets.h"

struct saved {
	const char *path;
	json_t *options;
	struct request *request;
	bool needed;
};

void secrets_read_env_files(struct request *request)
{
	json_t *all = pool_json(json_array()), *variable;
	const char *error, *name;

	J_FOREACH_STR(path, request->env_file) {
		json_t *variables = variables_read(path, ENV_COMPOSE, &error);

		if (!variables)
			die("--env-file: %s", error);
		json_object_foreach(variables, name, variable) {
			j_add_str(all, text("%s=%s", name, j_str(variable, "value")));
			request_hide_variable(request, name);
		}
	}
	json_array_extend(all, request->env);
	if (request->env_file)
		request->env = all;
}

const char *generated_unit_path(const char *path, const json_t *options)
{
	const char *unit = text("%s/%s.%s", path_parent(path), j_show(options, "unit"),
				j_is(options, "runtime", "podman") ? "container" : "service");

	return path_exists(unit) ? unit : NULL;
}

static const struct container *generated_container(const char *path, const json_t *options)
{
	const char *unit = generated_unit_path(path, options);
	json_auto_t *operands = json_pack("[o]", j_string(unit));
	json_t *files =
		unit && access(unit, R_OK) == 0 ? pool_json(audited_files(operands, NULL)) : NULL;
	const json_t *parsed = json_array_get(j_get(files, "units"), 0);
	struct host host = format_host(parsed, &(struct request){ 0 }, NULL);

	return parsed ? definition_read(parsed, &host) : NULL;
}

static json_t *read_private_file(const struct saved *s, struct private_file file)
{
	const char *path = text("%s/%s", path_parent(s->path), file.name), *error;
	json_t *variables = variables_read(path, file.syntax, &error);

	if (!variables && s->needed && path_exists(path))
		die("%s", error);
	return variables;
}

static bool is_given(const struct request *request, const char *name)
{
	J_FOREACH_STR(variable, request->env)
		if (startswith(startswith(variable, name), "="))
			return true;
	return false;
}

/*
 * Reads an environment variable from the generated unit. Deployments written by version 0.2.0 store
 * the values there, and that version only guessed which of them were secret.
 */
static const char *variable_from_unit(const struct saved *s, const char *name)
{
	const struct container *unit = generated_container(s->path, s->options);
	const struct variable *variable = unit ? container_variable(unit, name) : NULL;

	return variable ? variable->value : NULL;
}

static const char *saved_variable(const struct saved *s, const json_t *stored, const char *name)
{
	const char *value = j_str(json_object_get(stored, name), "value");
	const char *inline_value = value || !s->needed ? NULL : variable_from_unit(s, name);

	if (inline_value && secret_is_harmless_value(inline_value) &&
	    !secret_is_evident(name, inline_value))
		return inline_value;
	request_hide_variable(s->request, name);
	value = either(either(value, inline_value), getenv(name));
	if (!value && s->needed && !is_given(s->request, name))
		die("%s needs the secret %s, but no file in its directory has the value; give --env %s=VALUE",
		    s->path, name, name);
	return either(value, "");
}

static void restore_variables(const struct saved *s, json_t *stored)
{
	json_t *variables = j_get(s->options, "env"), *variable;
	const char *name;

	/* The user may have added an environment variable to the private file by hand. */
	json_object_foreach(stored, name, variable)
		j_add_once(variables = j_array(s->options, "env"), name);
	J_FOREACH_STR(entry, variables)
		if (!contains(entry, "="))
			json_array_set_new(
				variables, J_INDEX(entry),
				j_string(text("%s=%s", entry, saved_variable(s, stored, entry))));
}

/*
 * Reads a secret command-line word from the generated unit. Records written by version 0.2.0 have
 * "(secret)" in its place. Returns NULL unless the preceding words match the unit's, because in an
 * edited record the position is meaningless.
 */
static const char *word_from_unit(const struct saved *s, const json_t *words, size_t index)
{
	const struct container *unit = generated_container(s->path, s->options);
	/* Without a container or --entrypoint, the first word is the program, not an argument. */
	size_t first = j_is(s->options, "runtime", "none") && !j_get(s->options, "entrypoint");

	if (!unit || index < first || index - first >= unit->command.n)
		return NULL;
	for (size_t i = first; i < index; i++)
		if (*j_at(words, i) != '/' &&
		    !streq(j_at(words, i), unit->command.items[i - first]->value))
			return NULL;
	return unit->command.items[index - first]->value;
}

/*
 * Returns a word of the saved command line with its secret filled in, or NULL if the secret is
 * missing.
 */
static const char *restore_word(const struct saved *s, const json_t *stored, const json_t *words,
				size_t index)
{
	const char *word = j_at(words, index);
	const struct argument argument = argument_of(word);
	const char *name =
		in_globs("${*}", argument.value) ?
			text("%.*s", (int)strlen(argument.value) - 3, argument.value + 2) :
			"";
	const char *value = j_str(json_object_get(stored, name), "value");

	if (streq(word, SECRET_MARK))
		return word_from_unit(s, words, index);
	if (!value)
		return startswith(name, SECRET_WORD_PREFIX) ? NULL : word;
	request_hide_word(s->request, name, value);
	return text("%s%s", argument.prefix, value);
}

static void restore_command(const struct saved *s, const json_t *stored)
{
	json_auto_t *words = shell_split(j_str(s->options, "exec")), *saved = json_deep_copy(words);

	for (size_t i = 0; i < json_array_size(words); i++) {
		const char *word = restore_word(s, stored, words, i);

		if (!word && s->needed)
			die("%s needs the secret %s for its command line, but no file in its directory has the value; give --exec",
			    s->path, j_at(words, i));
		if (word)
			json_array_set_new(words, i, j_string(word));
	}
	if (!json_equal(words, saved))
		j_set_str(s->options, "exec", shell_join(words));
}

/*
 * Exits if a kept setting refers to an undefined environment variable, because Compose would
 * substitute an empty string and continue.
 */
static void check_references(const struct saved *s, const char *file)
{
	J_FOREACH_STR(name, j_get(s->request->kept, "uses"))
		if (s->needed && !json_object_get(s->request->references, name))
			die("%s refers to ${%s}, which is not set in %s in the same directory",
			    s->path, name, file);
}

void secrets_restore(const char *path, json_t *options, struct request *request, bool needed)
{
	const struct saved s = { path, options, request, needed };
	const struct runtime *runtime =
		runtime_named(j_show(options, "runtime")) ?: runtime_named("podman");
	const char *unit = j_show(options, "unit");

	restore_variables(&s, read_private_file(&s, secrets_file(runtime->format, unit)));
	request->references = read_private_file(&s, references_file(runtime->format, unit));
	check_references(&s, references_file(runtime->format, unit).name);
	if (!request->exec && j_get(options, "exec"))
		restore_command(&s, request->references);
}

void secrets_register_generated(const char *directory)
{
	json_auto_t *records = list_directory(directory, "*" RECORD_SUFFIX);

	J_FOREACH_STR(path, records) {
		const char *problem;
		json_auto_t *record = read_json(path, TEXT_FILE_MAX, &problem);

		generated_container(path, j_get(record, "options"));
	}
}
