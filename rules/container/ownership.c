#include "rules/container/ownership.h"

#include "rules/container/format.h"

const char *container_project(const struct container *container)
{
	if (container->source.file)
		return j_str(container->source.project, "name");

	char *name = lower_case(container->name);

	for (char *dot; (dot = strchr(name, '.'));)
		*dot = '-';
	return text(GENERATED_PROJECT_PREFIX "%s", name);
}

/* A project can be renamed while its container runs, so compare the Compose files too. */
static bool is_from_same_file(const struct container *definition, const json_t *state)
{
	json_auto_t *files = j_split(j_str(state, "files"), ",");

	J_FOREACH_STR(file, files)
		if (j_has(j_get(definition->source.project, "sources"), file) ||
		    (definition->gate &&
		     endswith(file, text("/" DATA_DIRECTORY "%s/compose.yaml", definition->name))))
			return true;
	return false;
}

bool container_owns(const struct container *definition, const json_t *state)
{
	if (definition->format == &quadlet_format)
		return j_is(state, "unit", definition->service);
	if (definition->format != &compose_format)
		return j_is(state, "name", definition->instance.value) &&
		       !j_get(state, "project") &&
		       (!j_get(state, "unit") || j_is(state, "unit", definition->service));
	/* Every generated Compose file labels its container with the engine. */
	if (!j_is(state, "service", definition->name) ||
	    (definition->gate && !j_get(state, "engine")))
		return false;
	return j_is(state, "project", container_project(definition)) ||
	       is_from_same_file(definition, state);
}
