/* From a container to the values of the templates in quadlet-templates/quadlet, and to one line. */
#include "lib/number.h"
#include "rules/container/port.h"
#include "rules/container/quadlet/keys.h"
#include "rules/container/quadlet/quadlet.h"

/* An empty list is null, which drops its line from the template. */
static void add_item(json_t *values, const char *list, const char *item)
{
	j_add_str(j_array(values, list), item);
}

static void add_lists(json_t *values, const struct container *container)
{
	FOREACH_ITEM(word, container->command)
		add_item(values, "args", word->value);
	FOREACH_ITEM(group, container->groups)
		add_item(values, "groups", group->value);
	FOREACH_ITEM(unit, container->after)
		add_item(values, "after", unit->value);
	FOREACH_ITEM(port, container->ports)
		add_item(values, "publish", port_text(port));
	FOREACH_ITEM(mapping, container->devices)
		if (!mapping->mount)
			add_item(values, "devices", mapping->written);
	FOREACH_ITEM(variable, container->variables)
		add_item(values, variable->for_backend ? "device_env" : "env",
			 variable_text(variable));
	FOREACH_ITEM(mount, container->mounts)
		if (mount->beside_file)
			add_item(values, "installed_volumes", mount_text(mount));
		else
			add_item(values, mount->for_backend ? "device_volumes" : "volumes",
				 mount_text(mount));
}

json_t *quadlet_values(const struct container *container, const struct host *host)
{
	static const char *const newer_keys[] = { "Entrypoint", "GroupAdd", "Ulimit" };
	const char *podman = host_runtime_version(host);
	json_t *values = json_pack("{sn sn sn sn sn sn sn sn sn sn}", "args", "groups", "after",
				   "publish", "devices", "device_env", "env", "device_volumes",
				   "volumes", "installed_volumes");

	add_lists(values, container);
	j_set_str(values, "description", container->description);
	j_set_str(values, "image", container->image.value);
	j_set_str(values, "entrypoint", container->entrypoint.value);
	j_set_str(values, "engine", container->engine_label.value);
	j_set_str(values, "container_user", container->user.value);
	j_set_str(values, "network", container->network.value);
	j_set_bool(values, "memlock", container->memlock);
	j_set_str(values, "target", container->wanted_by.value);
	j_set_str(values, "device_unit", container->device_unit);
	json_object_set_new(values, "gate", gate_command(container->gate));
	FOREACH_ROW(key, newer_keys)
		j_set_bool(values, text("has_%s", *key), quadlet_has_key(podman, *key));
	j_set_bool(values, "has_dropins", version_from(podman, QUADLET_DROPINS_SINCE));
	return values;
}

static const char *quadlet_line(enum setting_kind kind, const char *value, const struct host *host)
{
	static const struct {
		const char *key;
		const char *option; /* For a Podman that is older than the key. */
	} spellings[] = {
		[SETTING_DEVICE] = { "AddDevice" },
		[SETTING_GROUP] = { "GroupAdd", "--group-add" },
		[SETTING_USER] = { "User" },
	};

	if (spellings[kind].option &&
	    !quadlet_has_key(host_runtime_version(host), spellings[kind].key))
		return text("PodmanArgs=%s=%s", spellings[kind].option, value);
	return text("%s=%s", spellings[kind].key, value);
}

const struct format quadlet_format = {
	.read = quadlet_container,
	.template = "quadlet/container",
	.values = quadlet_values,
	.line = quadlet_line,
	.place = "under [Container]",
};
