#include "rules/container/values.h"

#include "rules/container/port.h"
#include "rules/container/runtime.h"

void values_add_item(json_t *values, const char *list, const char *item)
{
	if (item)
		j_add_str(j_array(values, list), item);
	else if (!json_object_get(values, list))
		j_set_null(values, list);
}

static void add_word(json_t *values, const struct setting *word)
{
	if (!word->reference) {
		values_add_item(values, "args", word->value);
		return;
	}
	j_set_str(j_add_object(j_array(values, "args")), "reference", word->written);
}

/*
 * A private environment variable goes to the secrets file. Earlier assignments to the same name are
 * omitted too, because a value in the unit would override the private one.
 */
static void add_variable(json_t *values, const struct container *container,
			 const struct variable *variable)
{
	const struct variable *last = container_variable(container, variable->name);

	if (last && last->private)
		j_set_str(j_object(values, "secrets"), last->name, last->value);
	else
		values_add_item(values, variable->for_backend ? "device_env" : "env",
				variable_text(variable));
}

json_t *container_values(const struct container *container)
{
	json_t *values = json_pack("{sn sn sn sn sn sn}", "args", "groups", "after", "publish",
				   "device_env", "env");

	FOREACH_ITEM(word, container->command)
		add_word(values, word);
	FOREACH_ITEM(group, container->groups)
		values_add_item(values, "groups", group->origin.kept ? NULL : group->value);
	FOREACH_ITEM(unit, container->after)
		values_add_item(values, "after", unit->value);
	FOREACH_ITEM(port, container->ports)
		values_add_item(values, "publish", port->origin.kept ? NULL : port_text(port));
	FOREACH_ITEM(variable, container->variables)
		add_variable(values, container, variable);
	/* The code that writes the private files fills in these two values. */
	j_set_null(values, "secrets_file");
	j_set_null(values, "references_file");
	j_set_str(values, "description", container->description);
	j_set_str(values, "container",
		  container->runtime->containers ? container->instance.value : NULL);
	j_set_str(values, "image", container->image.value);
	j_set_str(values, "entrypoint", container->entrypoint.value);
	j_set_str(values, "engine", container->engine_label.value);
	j_set_str(values, "container_user",
		  container->user.origin.kept ? NULL : container->user.value);
	j_set_str(values, "network", container->network.value);
	j_set_str(values, "shared_memory",
		  container->shared_memory.origin.kept ? NULL : container->shared_memory.value);
	j_set_bool(values, "memlock", container->memlock);
	j_set_str(values, "target", container->wanted_by.value);
	j_set_str(values, "device_unit", container->device_unit);
	json_object_set_new(values, "gate", gate_command(container->gate));
	return values;
}
