#include "rules/plan/no-container.h"

#define VENV_NAMES ".venv*,venv*,.env,env"

static bool is_launcher(const struct plan *plan, const char *program)
{
	return in_globs(j_str(plan->profile, "without_container.launchers"), path_name(program));
}

const json_t *no_container_settings(const struct plan *plan)
{
	const struct request *request = plan->request;

	/* With --exec, or in a migrated service, the user has chosen how the engine starts. */
	if (plan->host.runtime->containers || plan->implied || request->exec || request->kept)
		return NULL;
	/* Any other program is a script of the user's, which may not take these arguments. */
	if (!startswith(path_name(request->entrypoint), "python") &&
	    !is_launcher(plan, request->entrypoint))
		return NULL;
	return j_get(plan->profile, "without_container");
}

const json_t *no_container_arguments(const struct plan *plan)
{
	return j_get(no_container_settings(plan), "args");
}

const char *no_container_program(const struct plan *plan)
{
	const char *program = plan->request->entrypoint;

	if (!no_container_settings(plan) || !is_launcher(plan, program))
		return program;
	return text("%s/python3", path_parent(program));
}

const char *no_container_directory(const struct plan *plan)
{
	if (plan->host.runtime->containers)
		return NULL;
	if (plan->request->workdir || !j_get(no_container_settings(plan), "source_file"))
		return plan->request->workdir;

	const char *venv = path_parent(path_parent(plan->request->entrypoint));
	return in_globs(VENV_NAMES, path_name(venv)) ? path_parent(venv) : venv;
}
