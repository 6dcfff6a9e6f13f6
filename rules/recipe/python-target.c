#include "rules/recipe/python-target.h"

#include "lib/path.h"
#include "rules/image/stage.h"

/*
 * Returns a program's virtual environment: "/venv" for "/venv/bin/pip"; NULL for a system program.
 */
static const char *environment_of_program(const char *program, const char *directory)
{
	if (!in_globs("*/bin/*", program) ||
	    in_globs("/bin/*,/usr/bin/*,/usr/local/bin/*", program))
		return NULL;
	return path_parent(path_parent(path_resolve(directory, program)));
}

const char *activated_by(const json_t *step, const char *directory)
{
	return environment_of_program(j_str(step_word(step, "*/bin/activate"), "value"), directory);
}

const char *environment_on_path(const char *path, const json_t *known)
{
	json_auto_t *directories = j_split(path, ":");

	J_FOREACH_STR(directory, directories)
		if (endswith(directory, "/bin") && j_has(known, path_parent(directory)))
			return path_parent(directory);
	return SYSTEM_PYTHON;
}

const char *install_target(const json_t *step, const struct install *install, const char *activated,
			   const char *on_path)
{
	const json_t *variables = install->context.env;
	const char *directory = install->context.workspace.directory;
	const char *named = environment_of_program(
		j_str(step_word(step, "*/bin/pip*,*/bin/python*"), "value"), directory);
	const char *project = path_resolve(
		directory, either(j_str(variables, "UV_PROJECT_ENVIRONMENT"), ".venv"));

	if (install->installer == INSTALLER_UV && install->syncs)
		return project;
	if (named || activated)
		return either(named, activated);
	if (install->installer != INSTALLER_UV || step_word(step, "--system") ||
	    j_get(variables, "UV_SYSTEM_PYTHON"))
		return on_path;
	return either(j_str(variables, "VIRTUAL_ENV"), path_resolve(directory, ".venv"));
}
