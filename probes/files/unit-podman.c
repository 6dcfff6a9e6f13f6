#include "probes/files/unit-podman.h"

#include "lib/formats/command-line.h"
#include "lib/formats/unit.h"
#include "probes/census/podman.h"
#include "probes/files/manager-environment.h"

/*
 * Returns a word after unit_expand(). A word that cannot be expanded is returned as written, and
 * will then match no file.
 */
static const char *expanded(const json_t *census, const json_t *unit, const json_t *word)
{
	const json_t *service = j_get(census, "service");

	return either(unit_expand(unit, j_true(service, "rootful") ? NULL : service,
				  j_str(word, "value")),
		      j_str(word, "value"));
}

static struct command_line global_options(const json_t *census, const json_t *unit)
{
	json_auto_t *words = unit_words(unit, "Container", "GlobalArgs", UNIT_ARGS);
	json_auto_t *values = json_array();

	J_FOREACH(word, words)
		j_add_str(values, expanded(census, unit, word));
	return command_line_guess(values);
}

static json_t *own_variables(const json_t *census, const json_t *unit)
{
	json_auto_t *words = unit_words(unit, "Service", "Environment", UNIT_ARGS);
	json_t *variables = json_object();

	J_FOREACH(word, words)
		if (in_globs("CONTAINERS_*,XDG_CONFIG_HOME=*", j_str(word, "value")))
			environment_assign(variables, expanded(census, unit, word));
	return variables;
}

json_t *census_for_unit(const json_t *census, const json_t *unit, const char *user)
{
	json_auto_t *entries = unit_all(unit, "Container", "ContainersConfModule");
	const struct command_line options = global_options(census, unit);
	json_t *directories = command_line_values(options, "--cdi-spec-dir");
	json_auto_t *modules = json_array();
	json_auto_t *variables = own_variables(census, unit);

	J_FOREACH(entry, entries)
		j_add_str(modules, expanded(census, unit, entry));
	json_array_extend(modules, command_line_values(options, "--module"));
	if (!j_true(census, "podman.installed") ||
	    json_array_size(modules) + json_array_size(directories) + json_object_size(variables) ==
		    0)
		return NULL;

	json_auto_t *environment = manager_environment(user);
	json_t *own = json_copy((json_t *)census), *podman = json_copy(j_get(census, "podman"));

	json_object_update(environment, variables);
	podman_describe(podman, &(struct podman_call){ user, j_str(podman, "version"), environment,
						       modules, directories });
	json_object_set_new(own, "podman", podman);
	json_object_set_new(own, "cdi", cdi_read_specs(podman, user));
	return own;
}
