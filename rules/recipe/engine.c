#include "rules/recipe/engine.h"

#include "rules/image/build-target.h"
#include "rules/image/stage.h"
#include "rules/plan/profile.h"
#include "rules/recipe/dependencies.h"

static bool installs_any(const struct stack *stack, const json_t *packages)
{
	J_FOREACH_STR(package, packages)
		if (json_object_get(stack->installed, package))
			return true;
	return false;
}

const json_t *engine_of_recipe(const char *names, const struct stack *stack)
{
	json_auto_t *words = j_split(lower_case(names), " /:");

	J_FOREACH(row, dependency_facts("engines")) {
		bool named = false;

		J_FOREACH_STR(word, words)
			named |= in_globs(j_str(row, "projects"), word);
		if (installs_any(stack, j_get(row, "servers")) ||
		    (named && installs_any(stack, j_get(row, "libraries"))))
			return profile_built_in(j_str(row, "engine"));
	}
	return NULL;
}

const json_t *engine_of_build(const struct container *container, const json_t *census)
{
	const json_t *build = container->source.build;

	if (!j_get(build, "content"))
		return NULL;

	const json_t *file =
		pool_json(containerfile_parse(j_str(build, "content"), j_get(build, "arguments")));
	const json_t *stages = image_stages(file, j_str(build, "target"));
	if (json_array_size(stages) == 0)
		return NULL;

	const struct stack stack = stack_of_recipe(stages, NULL, j_get(build, "requirements"),
						   &(struct site){ census });
	return engine_of_recipe(text("%s %s %s", either(container->source.compose_service, ""),
				     either(path_name(container->image.value), ""),
				     either(j_str(container->source.project, "name"), "")),
				&stack);
}
