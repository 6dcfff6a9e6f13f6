#include "rules/container/run-options.h"

#include <stddef.h>

static void add_device(struct container *container, struct setting value)
{
	container_add_device(container, value);
}

static void add_volume(struct container *container, struct setting value)
{
	container_add_volume(container, value);
}

static void add_mount(struct container *container, struct setting value)
{
	container_add_mount(container, value);
}

static void add_variable(struct container *container, struct setting value)
{
	container_add_variable(container, value);
}

static void add_label(struct container *container, struct setting value)
{
	const char *engine = startswith(setting_text(&value), ENGINE_LABEL "=");

	if (engine)
		container->engine_label = (struct setting){ engine, engine, value.origin };
}

static void add_id_map(struct container *container, struct setting value)
{
	container->id_maps = true;
}

static void add_cgroup_rule(struct container *container, struct setting value)
{
	container->device_cgroup_rules = true;
}

static void add_security_option(struct container *container, struct setting value)
{
	container->unconfined |= in_globs("label[=:]disable,label[=:]type:*", value.written);
}

static void add_ulimit(struct container *container, struct setting value)
{
	if (startswith(value.value, "memlock="))
		container->memlock = in_words("memlock=-1 memlock=-1:-1", value.value);
}

#define LAST_WINS(member) NULL, offsetof(struct container, member)

static const struct run_option {
	const char *name, *short_name;
	void (*add)(struct container *container, struct setting value);
	size_t offset; /* Of the setting that it replaces, when there is no `add`. */
	bool flag;
} options[] = {
	{ "device", NULL, add_device },
	{ "device-cgroup-rule", NULL, add_cgroup_rule },
	{ "entrypoint", NULL, LAST_WINS(entrypoint) },
	{ "env", "-e", add_variable },
	{ "gpus", NULL, container_add_gpus },
	{ "group-add", NULL, container_add_group },
	{ "label", "-l", add_label },
	{ "mount", NULL, add_mount },
	{ "net", NULL, LAST_WINS(network) },
	{ "network", NULL, LAST_WINS(network) },
	{ "pod", NULL, LAST_WINS(pod) },
	{ "privileged", NULL, container_set_privileged, .flag = true },
	{ "publish", "-p", container_add_port },
	{ "runtime", NULL, LAST_WINS(oci_runtime) },
	{ "security-opt", NULL, add_security_option },
	{ "uidmap", NULL, add_id_map },
	{ "ulimit", NULL, add_ulimit },
	{ "user", "-u", LAST_WINS(user) },
	{ "userns", NULL, LAST_WINS(userns) },
	{ "volume", "-v", add_volume },
};

void run_option_apply(struct container *container, const char *name, struct setting value)
{
	FOREACH_ROW(option, options) {
		if (!streq(option->name, name))
			continue;
		if (option->add)
			option->add(container, value);
		else
			memcpy((char *)container + option->offset, &value, sizeof(value));
	}
}

const char *run_option_parse(const char *word, const char *next, const char **ret_value)
{
	FOREACH_ROW(option, options) {
		const char *rest = startswith(startswith(word, "--"), option->name);

		if (rest && *rest && *rest != '=')
			continue;
		if (!rest && option->short_name)
			rest = startswith(word, option->short_name);
		if (!rest)
			continue;
		*ret_value = *rest ? rest + (*rest == '=') : option->flag ? "" : next;
		if (!*ret_value || (option->flag && streq(*ret_value, "false")))
			return NULL;
		return option->name;
	}
	return NULL;
}
