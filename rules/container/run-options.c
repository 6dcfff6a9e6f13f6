#include "rules/container/run-options.h"

#include <stddef.h>

#include "rules/container/gpu-request.h"
#include "rules/container/port.h"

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

static void add_variable_file(struct container *container, struct setting value)
{
	if (value.value && *value.value != '/')
		value.value = container->directory ?
				      text("%s/%s", container->directory, value.value) :
				      NULL;
	LIST_APPEND(container->variable_files, pool_copy(&value, sizeof(value)));
}

/* This annotation is all that keep-groups does. crun honours any value but 0. */
static void add_annotation(struct container *container, struct setting value)
{
	const char *keep = startswith(value.value, "run.oci.keep_original_groups=");

	if (keep)
		container->annotated_groups = !streq(keep, "0");
}

/* Podman turns SELinux's confinement off for a container that shares such a namespace. */
static void add_namespace(struct container *container, struct setting value)
{
	container->unconfined |= streq(value.value, "host");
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
	LIST_APPEND(container->cgroup_rules, pool_copy(&value, sizeof(value)));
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
	{ "annotation", NULL, add_annotation },
	{ "device", NULL, add_device },
	{ "device-cgroup-rule", NULL, add_cgroup_rule },
	{ "entrypoint", NULL, LAST_WINS(entrypoint) },
	{ "env", "-e", add_variable },
	{ "env-file", NULL, add_variable_file },
	{ "gpus", NULL, container_add_gpus },
	{ "group-add", NULL, container_add_group },
	{ "ipc", NULL, add_namespace },
	{ "label", "-l", add_label },
	{ "mount", NULL, add_mount },
	{ "name", NULL, LAST_WINS(instance) },
	{ "net", NULL, LAST_WINS(network) },
	{ "network", NULL, LAST_WINS(network) },
	{ "pid", NULL, add_namespace },
	{ "pod", NULL, LAST_WINS(pod) },
	{ "privileged", NULL, container_set_privileged, .flag = true },
	{ "publish", "-p", container_add_port },
	{ "restart", NULL, LAST_WINS(restart) },
	{ "runtime", NULL, LAST_WINS(oci_runtime) },
	{ "security-opt", NULL, add_security_option },
	{ "shm-size", NULL, LAST_WINS(shared_memory) },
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
		if (*rest)
			*ret_value = rest + (*rest == '=');
		else
			*ret_value = option->flag ? "" : next;
		if (!*ret_value || (option->flag && streq(*ret_value, "false")))
			return NULL;
		return option->name;
	}
	return NULL;
}
