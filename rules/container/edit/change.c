#include "rules/container/edit/change.h"

void changes_add(struct changes *changes, enum setting_kind kind, const char *value,
		 const struct origin *replaced)
{
	LIST_APPEND(changes->list, POOL_NEW(struct change, kind, value, replaced));
}

struct changes one_change(enum setting_kind kind, const char *value, const struct origin *replaced)
{
	struct changes changes = { 0 };

	changes_add(&changes, kind, value, replaced);
	return changes;
}

const char *setting_option(enum setting_kind kind)
{
	static const char *const options[] = {
		[SETTING_DEVICE] = "device",   [SETTING_GPU] = "gpus",
		[SETTING_GROUP] = "group-add", [SETTING_MOUNT] = "volume",
		[SETTING_NETWORK] = "network", [SETTING_OCI_RUNTIME] = "runtime",
		[SETTING_PORT] = "publish",    [SETTING_USER] = "user",
		[SETTING_USERNS] = "userns",   [SETTING_VARIABLE] = "env",
	};

	return options[kind];
}

const struct origin *origin_of_setting(const struct setting *setting)
{
	return setting->written && setting->origin.key ? &setting->origin : NULL;
}

const struct origin *origin_of_variable(const struct container *container, const char *name)
{
	const struct variable *variable = container_variable(container, name);

	return variable && !variable->from_image ? &variable->origin : NULL;
}
