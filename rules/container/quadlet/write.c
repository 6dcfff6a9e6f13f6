/*
 * Writes Quadlet syntax: the values for the templates in quadlet-templates/quadlet, and the single
 * line that a fix suggests.
 */
#include "lib/number.h"
#include "rules/container/edit/edit.h"
#include "rules/container/quadlet/keys.h"
#include "rules/container/quadlet/quadlet.h"
#include "rules/container/unit-reader.h"
#include "rules/container/values.h"
#include "rules/finding.h"

json_t *quadlet_values(const struct container *container, const struct host *host)
{
	static const char *const lists[] = { "devices", "device_volumes", "volumes",
					     "installed_volumes" };
	static const char *const newer_keys[] = { "Entrypoint", "GroupAdd", "Ulimit" };
	const char *podman = host_runtime_version(host);
	json_t *values = container_values(container);

	FOREACH_ROW(list, lists)
		values_add_item(values, *list, NULL);
	FOREACH_ITEM(mapping, container->devices)
		if (!mapping->mount && !mapping->origin.kept)
			values_add_item(values, "devices", mapping->written);
	FOREACH_ITEM(mount, container->mounts)
		if (mount->origin.kept)
			continue;
		else if (mount->beside_file)
			values_add_item(values, "installed_volumes", mount_text(mount));
		else
			values_add_item(values, mount->for_backend ? "device_volumes" : "volumes",
					mount_text(mount));
	FOREACH_ROW(key, newer_keys)
		j_set_bool(values, text("has_%s", *key), quadlet_has_key(podman, *key));
	j_set_bool(values, "has_dropins", version_at_least(podman, QUADLET_DROPINS_SINCE));
	return values;
}

static const char *quadlet_line(struct change change, const struct container *container,
				const struct host *host)
{
	static const struct {
		const char *key;
		const char *option; /* Used in PodmanArgs= if Podman is too old for the key. */
	} spellings[] = {
		[SETTING_DEVICE] = { "AddDevice" },
		[SETTING_GROUP] = { "GroupAdd", "--group-add" },
		[SETTING_NETWORK] = { "Network" },
		[SETTING_PORT] = { "PublishPort" },
		[SETTING_IMAGE] = { "Image" },
		[SETTING_USER] = { "User" },
		[SETTING_USERNS] = { "UserNS" },
		[SETTING_MOUNT] = { "Volume" },
		[SETTING_VARIABLE] = { "Environment" },
		[SETTING_ARGUMENT] = { "Exec" },
	};

	if (spellings[change.kind].option &&
	    !quadlet_has_key(host_runtime_version(host), spellings[change.kind].key))
		return text("PodmanArgs=%s=%s", spellings[change.kind].option, change.value);
	return text("%s=%s", spellings[change.kind].key, change.value);
}

const struct format quadlet_format = {
	.name = "quadlet",
	.noun = "unit",
	.rules = RULE_QUADLET,
	.read = quadlet_container,
	.values = quadlet_values,
	.line = quadlet_line,
	.place = "under [Container]",
	.edit = edit_unit,
};
