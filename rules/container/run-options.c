#include "rules/container/run-options.h"

#include <stddef.h>

#include "rules/container/gpu-request.h"
#include "rules/container/port.h"

static const struct command_syntax run_syntax = {
	.switches = "--detach --disable-content-trust --env-host --help --http-proxy --init "
		    "--interactive --no-healthcheck --no-hostname --no-hosts --oom-kill-disable "
		    "--passwd --privileged --publish-all --quiet --read-only --read-only-tmpfs "
		    "--replace --rm --rmi --rootfs --sig-proxy --tls-verify --tty --unsetenv-all "
		    "--use-api-socket",
	.aliases = "-a=--attach -c=--cpu-shares -d=--detach -e=--env -h=--hostname "
		   "-i=--interactive -l=--label -m=--memory -p=--publish -P=--publish-all "
		   "-q=--quiet -t=--tty -u=--user -v=--volume -w=--workdir",
	.stops_at_operand = true,
};

static void add_privilege(struct container *container, struct setting value)
{
	if (!streq(value.value, "false"))
		container_set_privileged(container, value);
}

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

/* keep-groups only sets this annotation. crun treats any value except 0 as true. */
static void add_annotation(struct container *container, struct setting value)
{
	const char *keep = startswith(value.value, "run.oci.keep_original_groups=");

	if (keep)
		container->annotated_groups = !streq(keep, "0");
}

/* Podman disables SELinux confinement for a container with --ipc=host or --pid=host. */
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

static void add_network(struct container *container, struct setting value)
{
	container->network = value;
	if (made_of(value.value, "_.-") &&
	    !in_words("bridge default host none pasta private slirp4netns", value.value) &&
	    !in_globs("*.network,*.container", value.value))
		LIST_APPEND(container->prerequisites,
			    POOL_NEW(struct prerequisite, "network", value.value, value.origin));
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
	const char *name;
	void (*add)(struct container *container, struct setting value);
	size_t offset; /* If `add` is NULL: offset in struct container of the setting to replace. */
} options[] = {
	{ "annotation", add_annotation },
	{ "device", add_device },
	{ "device-cgroup-rule", add_cgroup_rule },
	{ "entrypoint", LAST_WINS(entrypoint) },
	{ "env", add_variable },
	{ "env-file", add_variable_file },
	{ "gpus", container_add_gpus },
	{ "group-add", container_add_group },
	{ "ipc", add_namespace },
	{ "label", add_label },
	{ "memory", LAST_WINS(memory_limit) },
	{ "mount", add_mount },
	{ "name", LAST_WINS(instance) },
	{ "net", add_network },
	{ "network", add_network },
	{ "pid", add_namespace },
	{ "pod", LAST_WINS(pod) },
	{ "privileged", add_privilege },
	{ "publish", container_add_port },
	{ "restart", LAST_WINS(restart) },
	{ "runtime", LAST_WINS(oci_runtime) },
	{ "security-opt", add_security_option },
	{ "shm-size", LAST_WINS(shared_memory) },
	{ "uidmap", add_id_map },
	{ "ulimit", add_ulimit },
	{ "user", LAST_WINS(user) },
	{ "userns", LAST_WINS(userns) },
	{ "volume", add_volume },
};

void run_option_apply(struct container *container, const char *name, struct setting value)
{
	LIST_APPEND(container->options, POOL_NEW(struct run_setting, name, value));
	FOREACH_ROW(option, options) {
		if (!streq(option->name, name))
			continue;
		if (option->add)
			option->add(container, value);
		else
			memcpy((char *)container + option->offset, &value, sizeof(value));
	}
}

void run_option_apply_typed(struct container *container, const struct argument *option,
			    struct setting value)
{
	run_option_apply(container, argument_key(option), value);
	container->options.items[container->options.n - 1]->typed = true;
}

struct command_line run_options_parse(const json_t *words)
{
	return command_line_parse(words, 0, &run_syntax);
}

bool run_option_is_switch(const char *name)
{
	return in_words(run_syntax.switches, name);
}
