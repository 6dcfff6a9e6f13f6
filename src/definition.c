#include "src/definition.h"

#include "lib/file.h"
#include "lib/formats/unit.h"
#include "lib/secret.h"
#include "probes/account-files.h"
#include "probes/files/variables.h"

/*
 * Returns the path from which to read an environment file. Until install.sh has run, the private
 * files of a generated unit are next to the unit and not yet at `path`.
 */
static const char *locate(const struct source *source, const char *path)
{
	const char *beside =
		text("%s/%s", path_parent(either(source->file, "")), either(path_name(path), ""));

	if (source->has_installer && in_globs("*" SECRETS_SUFFIX ",*" ARGUMENTS_SUFFIX, path) &&
	    path_exists(beside))
		return absolute_path(beside);
	return path;
}

/*
 * Reads the unit's EnvironmentFile= files, whose variables systemd substitutes into the unit's
 * command lines.
 */
static void read_manager_files(json_t *unit, const struct host *host)
{
	json_auto_t *entries = unit_all(unit, "Service", "EnvironmentFile"), *all = json_object();
	json_auto_t *root = json_pack("{sb}", "rootful", true);
	const struct source source = source_describe(unit);

	J_FOREACH(entry, entries) {
		const char *written = j_str(entry, "value"), *error;
		const char *path =
			locate(&source, unit_expand(unit, host->user ? host->service : root,
						    written + (*written == '-')));
		json_t *variables = path ? variables_read(path, ENV_SYSTEMD, &error) : NULL;

		if (!variables && (!path || *written != '-' || path_exists(path)))
			return;
		json_object_update(all, variables);
	}
	if (json_array_size(entries) > 0)
		unit_set_file_variables(unit, all);
}

static void add_file_variables(struct container *container, struct setting *file)
{
	const char *error = NULL, *name;
	json_t *variable;

	file->value = locate(&container->source, file->value);

	json_t *variables =
		file->value ?
			variables_read(file->value,
				       container->runtime->containers ? ENV_LITERAL : ENV_SYSTEMD,
				       &error) :
			NULL;
	file->is_read = variables && !(error && container->runtime->daemon);
	json_object_foreach(variables, name, variable)
		LIST_APPEND(
			container->variables,
			POOL_NEW(struct variable, name, j_str(variable, "value"), .from_file = true,
				 .origin = { file->value, j_int(variable, "line"), NULL, name }));
}

/*
 * Adds the variables from environment files, in order of precedence. In Docker and Podman, --env
 * overrides --env-file. In systemd, EnvironmentFile= overrides Environment=.
 */
static void read_variable_files(struct container *container)
{
	__typeof__(container->variables) written = container->variables;

	if (container->runtime->containers)
		container->variables = (__typeof__(written)){ 0 };
	FOREACH_ITEM(file, container->variable_files)
		add_file_variables(container, file);
	if (container->runtime->containers)
		FOREACH_ITEM(variable, written)
			LIST_APPEND(container->variables, variable);
}

/*
 * With a stray space, as in "-e TOKEN= VALUE", the secret is parsed as the image name. Registers
 * that name as a secret, so that it is not printed.
 */
static void hide_misplaced_token(const struct container *container)
{
	if (container->options.n == 0 || container->command.n == 0 || !container->image.value)
		return;

	const struct run_setting *last = container->options.items[container->options.n - 1];
	const char *assignment = last->setting.value;

	if (!last->typed || !streq(last->option, "env") || !endswith(assignment, "="))
		return;

	const char *name = text("%.*s", (int)strlen(assignment) - 1, assignment);

	if (secret_is_evident(name, container->image.value))
		secret_register(name, container->image.value);
}

static void mark_private_values(struct container *container)
{
	/* An existing container's environment is private: only users of the runtime can see it. */
	bool inspected = container->source.state;
	const struct command_line line = command_arguments(container);

	hide_misplaced_token(container);
	FOREACH_ITEM(variable, container->variables) {
		variable->private |= variable->from_file || inspected ||
				     file_is_private(variable->origin.file) ||
				     secret_is_evident(variable->name, either(variable->value, ""));
		if (variable->private)
			secret_register(variable->name, variable->value);
	}
	FOREACH_ITEM(argument, line.arguments) {
		struct setting *word = container->command.items[argument->last];

		word->private |= secret_is_evident(argument->name, argument->value) ||
				 (file_is_private(word->origin.file) &&
				  !secret_is_harmless_value(argument->value));
		if (word->private)
			secret_register(argument->name, argument->value);
	}
}

struct container *definition_read(const json_t *parsed, const struct host *host)
{
	/* A unit can refer to any file, so root reads them with the unit owner's permissions. */
	AS_OWNER_OF(j_show(parsed, "file"));

	read_manager_files((json_t *)parsed, host);

	struct container *container = format_read(parsed, host);
	read_variable_files(container);
	mark_private_values(container);
	return container;
}
