#include "probes/files/python.h"

#include <errno.h>

#include "lib/child.h"
#include "lib/embedded.h"
#include "lib/file.h"
#include "probes/files/manager-environment.h"

#define NO_FRAMEWORK 3 /* Exit status of frameworks.py if it finds no framework. */
#define DECIDING_VARIABLES "CUDA_VISIBLE_DEVICES=*,HSA_OVERRIDE_GFX_VERSION=*,LD_LIBRARY_PATH=*"

json_t *python_words(const json_t *query)
{
	return json_pack("[s o o o o]", embedded_text("probes/helper/frameworks.py"),
			 j_string(j_show(query, "backend")),
			 j_string(either(j_str(query, "uuid"), "")),
			 j_string(either(j_str(query, "address"), "")),
			 j_string(j_join(j_get(query, "modules"), " ")));
}

void answers_merge(json_t *result, char *lines)
{
	static const char *const groups[] = { "engine", "nodes",   "options", "libraries", "vulkan",
					      "python", "compute", "kernels", "operations" };

	FOREACH_LINE(line, lines) {
		json_auto_t *answer = json_loads(line, 0, NULL);

		FOREACH_ROW(group, groups)
			if (j_get(answer, *group))
				json_object_update(j_object(result, *group), j_get(answer, *group));
	}
}

/*
 * Returns the interpreter for --python. Symlinks are not resolved, because Python finds its venv
 * from the path it was started by.
 */
static const char *find_interpreter(const char *path)
{
	const char *inside = text("%s/bin/python3", path);

	if (path_exists(inside))
		path = inside;
	else if (!contains(path, "/") && !path_exists(path))
		path = either(find_in_path(path), path);

	_cleanup_close_ int fd = open_regular(path);
	if (fd < 0 && errno == EISDIR)
		die("--python: %s has no bin/python3", path);
	if (access(path, X_OK) < 0)
		die("--python: %s: %s", path, strerror(errno));
	return absolute_path(path);
}

json_t *python_observe(const char *path, const json_t *query, double timeout)
{
	json_auto_t *argv = json_pack("[os]", j_string(find_interpreter(path)), "-Bc");
	json_auto_t *words = python_words(query), *env = json_object();
	const json_t *account = geteuid() == 0 ? j_get(query, "account") : NULL;
	json_t *result = json_pack("{s[] s{}}", "env", "python");

	json_array_extend(argv, words);
	for (char **variable = environ; *variable; variable++)
		if (in_globs(DECIDING_VARIABLES, *variable))
			j_add_str(j_get(result, "env"), *variable);
	json_array_extend(j_get(result, "env"), j_get(query, "env"));
	J_FOREACH_STR(variable, j_get(result, "env"))
		environment_assign(env, variable);
	if (account)
		j_set_str(env, "HOME", j_str(account, "home"));

	struct child *child = child_start(&(struct child_spec){ .label = "Python",
								.timeout = timeout,
								.argv = argv,
								.env = env,
								.account = account });
	const char *problem = child_wait(child);

	answers_merge(result, child->out.data);
	if (child->end == CHILD_EXITED && child->code == NO_FRAMEWORK) {
		j_set_str(j_get(result, "python"), "outcome", "no-framework");
	} else if (problem || !j_get(result, "python.program")) {
		j_set_str(result, "cause", child->end == CHILD_TIMEOUT ? "timeout" : "failed");
		j_set_str(result, "problem",
			  text("%s %s", j_at(argv, 0), either(problem, "gave no answer")));
	} else {
		j_set_str(j_get(result, "python"), "outcome", "done");
	}
	return result;
}
