#include "probes/files/compose.h"

#include <errno.h>

#include "lib/formats/command-line.h"
#include "lib/formats/compose/merge.h"
#include "lib/formats/containerfile.h"
#include "lib/formats/run-line.h"
#include "lib/formats/unit.h"
#include "lib/formats/yaml.h"
#include "lib/pool.h"
#include "lib/secret.h"
#include "probes/account-files.h"
#include "probes/edit/user-file.h"
#include "probes/files/manager-environment.h"
#include "probes/files/requirements.h"

static const struct command_syntax compose_syntax = {
	.valued = "-f --file -p --project-name --profile --env-file --project-directory",
};

static const char *read_source(const char *path, const char **ret_cause)
{
	AS_OWNER_OF(path);
	char *content = user_file_read(path, TEXT_FILE_MAX);

	/* A directory named .env is not an error: it is usually a Python virtual environment. */
	if (!content && errno != ENOENT && errno != ENOTDIR &&
	    !(errno == EISDIR && streq(path_name(path), ".env")))
		*ret_cause = account_read_error(errno, TEXT_FILE_MAX);
	return content ? pool(content) : NULL;
}

/*
 * Like read_source(), but treats a .env file that the caller may not read as empty. The unit runs
 * Compose as its own account, which may be able to read the file.
 */
static const char *read_source_of_unit(const char *path, const char **ret_cause)
{
	if (endswith(path, ".env") && access(path, R_OK) < 0 && errno == EACCES)
		return "";
	return read_source(path, ret_cause);
}

static json_t *load(struct compose_source source, const char *directory, const json_t *files,
		    const char **ret_error)
{
	const char *name;
	json_t *value;

	source.cwd = either(real_path("."), "/");

	json_t *project = compose_load(&source, directory, files, ret_error);
	J_FOREACH(pair, j_get(project, "private"))
		secret_register(j_at(pair, 0), j_at(pair, 1));
	json_object_foreach((json_t *)source.environment, name, value)
		if (secret_is_evident(name, j_show(value, "")))
			secret_register(name, j_str(value, ""));
	return project;
}

json_t *compose_read(const char *directory, const json_t *files, const char **ret_error)
{
	json_auto_t *environment = json_object();

	for (char **variable = environ; *variable; variable++)
		environment_assign(environment, *variable);
	return load((struct compose_source){ read_source, environment }, directory, files,
		    ret_error);
}

/*
 * Returns a new array of `words` after unit_expand(). A word that cannot be expanded is kept as
 * written.
 */
static json_t *expanded(const json_t *unit, const json_t *account, const json_t *words)
{
	json_t *values = json_array();

	J_FOREACH(word, words)
		j_add_str(values, either(unit_expand(unit, account, j_str(word, "value")),
					 j_str(word, "value")));
	return values;
}

/*
 * Returns the path of a Compose file that a unit starts. Until install.sh has run, a generated
 * Compose file is still next to its unit.
 */
static const char *started_file(const json_t *unit, const char *directory, const char *file)
{
	const char *beside = text("%s/%s", path_parent(j_str(unit, "file")), path_name(file));

	if (j_true(unit, "installer") && path_exists(beside))
		return beside;
	return *file == '/' ? file : text("%s/%s", directory, file);
}

json_t *compose_read_started(json_t *unit, const char **ret_error)
{
	json_auto_t *account = j_is(unit, "owner", "root") ? json_pack("{sb}", "rootful", true) :
							     account_describe(j_str(unit, "owner"));
	json_auto_t *start = unit_split(unit_last(unit, "Service", "ExecStart"), UNIT_ARGS);
	json_auto_t *settings = unit_words(unit, "Service", "Environment", UNIT_ARGS);
	json_auto_t *argv = expanded(unit, account, start),
		    *variables = expanded(unit, account, settings);
	const struct command_line line =
		command_line_parse(argv, run_line_find(argv).rest, &compose_syntax);
	const json_t *given = command_line_values(line, "-f --file");
	const json_t *profiles = command_line_values(line, "--profile");
	const json_t *names = command_line_values(line, "-p --project-name");
	json_auto_t *environment = json_object(), *files = json_array();
	const char *directory = either(
		unit_expand(unit, account, unit_value(unit, "Service", "WorkingDirectory")), "/");

	J_FOREACH_STR(variable, variables)
		environment_assign(environment, variable);
	if (j_at(profiles, 0))
		j_set_str(environment, "COMPOSE_PROFILES", j_join(profiles, ","));
	if (j_at(names, 0))
		j_set_str(environment, "COMPOSE_PROJECT_NAME", j_at(names, 0));
	J_FOREACH_STR(file, given)
		j_add_str(files, started_file(unit, directory, file));

	json_t *project = load((struct compose_source){ read_source_of_unit, environment },
			       directory, files, ret_error);
	if (project) {
		j_set(project, "starter", unit);
		j_set(project, "starter_environment", environment);
	}
	return project;
}

/*
 * Returns a new object with the path and content of a service's Dockerfile, or NULL if the build
 * context is remote.
 */
static json_t *read_dockerfile(const json_t *project, const json_t *build)
{
	const json_t *written = yaml_get(build, "dockerfile_inline"),
		     *context = yaml_get(build, "context");
	const char *name = either(yaml_value(build, "dockerfile"), "Dockerfile"), *cause = NULL;
	const char *directory =
		either(compose_path(context, j_str(project, "home")), j_show(build, "directory"));

	if (in_globs("*://*,git@*", j_str(context, "value")))
		return NULL;

	json_t *entry = json_object();
	const char *path = *name == '/' ? name : text("%s/%s", directory, name), *content;

	if (written) {
		/* Prepend empty lines so that line numbers match the Compose file. */
		char *padding = text("%*s", (int)j_int(written, "line"), "");

		content = text("%s%s", (char *)memset(padding, '\n', strlen(padding)),
			       j_show(written, "value"));
		path = j_show(written, "file");
	} else {
		content = read_source(path, &cause);
		path = either(startswith(path, text("%s/", either(real_path("."), ""))), path);
	}
	j_set_str(entry, "file", path);
	j_set_str(entry, "error",
		  content ? NULL : text("%s: %s", path, either(cause, strerror(ENOENT))));
	json_object_set_new(entry, "content", json_string_nocheck(either(content, "")));
	json_object_set_new(entry, "requirements", requirements_read(path, content, directory));
	return entry;
}

/*
 * Records the last USER instruction of the target stage or, failing that, of the stages it is built
 * from.
 */
static void find_image_user(json_t *service, const json_t *entry)
{
	json_auto_t *file = containerfile_parse(j_str(entry, "content"), j_get(entry, "arguments"));
	int64_t index = j_get(entry, "target") ? containerfile_stage(file, j_str(entry, "target")) :
						 (int64_t)j_count(file, "stages") - 1;
	const json_t *user = NULL;

	while (index >= 0 && !user) {
		const json_t *stage = json_array_get(j_get(file, "stages"), (size_t)index);

		J_FOREACH(step, j_get(stage, "steps"))
			if (j_is(step, "instruction", "USER"))
				user = json_array_get(j_get(step, "words"), 0);
		index = j_int(stage, "parent");
	}
	if (!user)
		return;
	json_object_update(j_object(service, "image_user"), (json_t *)user);
	j_set_str(j_get(service, "image_user"), "file", j_str(entry, "file"));
	j_set_bool(service, "image_groups", in_globs("*render*,*RENDER*", j_str(entry, "content")));
}

static void add_build(json_t *service, const json_t *project, const json_t *build)
{
	json_t *entry = read_dockerfile(project, build), *node;
	const char *name;

	if (!entry)
		return;
	json_object_set_new(service, "build", entry);
	j_set_str(entry, "target", yaml_value(build, "target"));
	json_object_foreach(yaml_members(build, "args"), name, node)
		if (j_get(node, "value"))
			j_set(j_object(entry, "arguments"), name, j_get(node, "value"));
	find_image_user(service, entry);
}

json_t *compose_services(json_t *project)
{
	json_t *services = json_array(), *node, *starter = j_get(project, "starter");
	const char *name;

	json_object_foreach(yaml_members(j_get(project, "document"), "services"), name, node) {
		json_t *service = j_add_object(services);

		j_set_str(service, "format", "compose");
		j_set_str(service, "file", j_str(node, "file"));
		j_set_str(service, "service", name);
		j_set(service, "project", project);
		j_set_bool(service, "enabled", compose_is_enabled(project, node));
		j_set(service, "starter", starter);
		j_set(service, "runtime", j_get(starter, "runtime"));
		j_set(service, "owner", j_get(starter, "owner"));
		j_set_bool(service, "installer", j_true(starter, "installer"));
		if (yaml_get(node, "build"))
			add_build(service, project, yaml_get(node, "build"));
	}
	return services;
}

json_t *compose_service_of_container(const json_t *container)
{
	const json_t *state = j_get(container, "state");
	json_auto_t *files = j_split(j_str(state, "files"), ",");
	const char *error;

	if (!startswith(j_at(files, 0), "/"))
		return NULL;

	json_t *project = pool_json(compose_read(path_parent(j_at(files, 0)), files, &error));
	json_t *service = project ? j_find(pool_json(compose_services(project)), "service",
					   j_str(state, "service")) :
				    NULL;

	if (!service)
		return NULL;
	j_set(project, "name", j_get(state, "project"));
	j_set(service, "runtime", j_get(container, "runtime"));
	j_set(service, "owner", j_get(container, "owner"));
	j_set_bool(service, "enabled", true);
	return service;
}
