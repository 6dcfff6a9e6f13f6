/*
 * Writes systemd service file syntax: the values for the template quadlet-templates/service/bare,
 * and the single line that a fix suggests.
 */
#include "rules/container/edit/edit.h"
#include "rules/container/systemd/systemd.h"
#include "rules/container/unit-reader.h"
#include "rules/container/values.h"

static void add_mount(json_t *values, const struct container *container, const struct mount *mount)
{
	json_auto_t *options = j_split(mount->options, ",");
	const char *paths = text("%s:%s", mount->source, mount->target);

	if (mount->beside_file)
		values_add_item(values, "read_only_binds",
				text("/etc/" DATA_DIRECTORY "%s/%s", container->name, paths));
	else if (!mount->host_path)
		values_add_item(values, "state", mount->source);
	else
		values_add_item(values, j_has(options, "ro") ? "read_only_binds" : "binds", paths);
}

static json_t *service_values(const struct container *container, const struct host *host)
{
	static const char *const lists[] = { "devices", "binds", "read_only_binds", "state" };
	json_t *values = container_values(container), *command = j_array(values, "command");

	FOREACH_ROW(list, lists)
		values_add_item(values, *list, NULL);
	FOREACH_ITEM(mapping, container->devices)
		if (!j_has(j_get(values, "devices"), mapping->written))
			values_add_item(values, "devices", mapping->written);
	FOREACH_ITEM(mount, container->mounts)
		if (!mount->origin.kept)
			add_mount(values, container, mount);
	j_add_str(command, container->entrypoint.value);
	json_array_extend(command, j_get(values, "args"));
	j_set_bool(values, "unsandboxed", container->unsandboxed);
	j_set_bool(values, "dynamic_user", streq(container->user.value, DYNAMIC_USER));
	return values;
}

static const char *service_line(struct change change, const struct container *container,
				const struct host *host)
{
	if (change.kind == SETTING_DEVICE)
		return text("DeviceAllow=%s rw", change.value);
	if (change.kind == SETTING_VARIABLE)
		return text("Environment=%s", change.value);
	return text("%s=%s", change.kind == SETTING_GROUP ? "SupplementaryGroups" : "User",
		    change.value);
}

const struct format systemd_format = {
	.name = "service",
	.noun = "service",
	.read = service_container,
	.values = service_values,
	.line = service_line,
	.place = "under [Service]",
	.edit = edit_unit,
};
