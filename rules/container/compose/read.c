/* Converts a Compose service to the container that Compose would create. */
#include "lib/formats/compose/merge.h"
#include "lib/formats/yaml.h"
#include "lib/quote.h"
#include "rules/container/compose/compose.h"
#include "rules/container/port.h"
#include "rules/container/run-options.h"
#include "rules/container/unit-reader.h"

#define YES "true yes on y"

/* Compose keys whose value, or each of whose items, maps directly to a "run" option. */
static const struct {
	const char *key, *option;
} plain_keys[] = {
	{ "container_name", "name" },
	{ "device_cgroup_rules", "device-cgroup-rule" },
	{ "group_add", "group-add" },
	{ "ipc", "ipc" },
	{ "network_mode", "network" },
	{ "pid", "pid" },
	{ "restart", "restart" },
	{ "runtime", "runtime" },
	{ "security_opt", "security-opt" },
	{ "user", "user" },
	{ "userns_mode", "userns" },
	{ "mem_limit", "memory" },
	{ "deploy.resources.limits.memory", "memory" },
	{ "cpus", "cpus" },
	{ "deploy.resources.limits.cpus", "cpus" },
	{ "cap_add", "cap-add" },
	{ "cap_drop", "cap-drop" },
	{ "expose", "expose" },
	{ "hostname", "hostname" },
	{ "init", "init" },
	{ "pull_policy", "pull" },
	{ "read_only", "read-only" },
	{ "tmpfs", "tmpfs" },
	{ "working_dir", "workdir" },
	{ "logging.driver", "log-driver" },
	{ "platform", "platform" },
	{ "healthcheck.interval", "health-interval" },
	{ "healthcheck.timeout", "health-timeout" },
	{ "healthcheck.start_period", "health-start-period" },
	{ "healthcheck.retries", "health-retries" },
	{ "shm_size", "shm-size" },
};

const json_t *compose_service_of(const json_t *parsed)
{
	return json_object_get(yaml_members(j_get(parsed, "project.document"), "services"),
			       j_show(parsed, "service"));
}

static bool is_scalar(const json_t *node)
{
	return j_get(node, "value") || j_get(node, "short");
}

const char *compose_flow(const json_t *node)
{
	json_auto_t *parts = json_array();
	const char *key;
	json_t *member;

	if (is_scalar(node))
		return pool(json_dumps(j_get(node, "written") ?: j_get(node, "value"),
				       JSON_ENCODE_ANY));
	J_FOREACH(item, j_get(node, "items"))
		j_add_str(parts, compose_flow(item));
	json_object_foreach(j_get(node, "members"), key, member)
		j_add_str(parts, text("%s: %s", key, compose_flow(member)));
	if (j_is(node, "type", "null"))
		return "null";
	return text(j_is(node, "type", "list") ? "[%s]" : "{%s}", j_join(parts, ", "));
}

struct origin compose_origin(const json_t *node, const char *key)
{
	const char *shown = is_scalar(node) ? j_show(node, "written") : NULL;

	return (struct origin){ j_str(node, "file"), j_int(node, "line"), key,
				key ? text("%s: %s", key, shown ?: compose_flow(node)) : NULL,
				.index = max64(j_int(node, "index"), 0) };
}

struct setting compose_setting(struct container *container, const json_t *node, const char *key)
{
	const char *value = either(j_str(node, "short"), j_str(node, "value"));

	if (!value)
		return (struct setting){ 0 };
	if (!j_get(node, "unset"))
		return (struct setting){ value, value, compose_origin(node, key) };
	container_add_fault(
		container, compose_origin(node, key),
		text("%s is not set in .env or in the current environment, so Compose substitutes an empty string in %s",
		     j_str(node, "unset"), key),
		text("set %s in .env", j_str(node, "unset")))
		->doubt = true;
	return (struct setting){ j_show(node, "written"), NULL, compose_origin(node, key) };
}

static void apply(struct container *container, const json_t *node, const char *key,
		  const char *option)
{
	struct setting setting = compose_setting(container, node, key);

	if (setting.written && *setting.written)
		run_option_apply(container, option, setting);
}

/* Applies NAME=VALUE members. A value may be a secret, so messages quote only the name. */
static void apply_assignments(struct container *container, json_t *members, const char *option)
{
	const char *name;
	json_t *node;

	json_object_foreach(members, name, node) {
		const char *whole =
			j_get(node, "value") ? text("%s=%s", name, j_str(node, "value")) : name;
		struct origin origin = compose_origin(node, NULL);

		origin.text = name;
		run_option_apply(container, option, (struct setting){ whole, whole, origin });
		if (streq(option, "env")) {
			struct variable *added =
				container->variables.items[container->variables.n - 1];

			added->from_file = j_true(node, "from_file");
			added->private = json_object_size(j_get(node, "uses")) > 0;
		}
	}
}

/*
 * Creates a command argument. The argument is private if a variable was interpolated into it, and
 * it records the variable's name if the variable supplies its whole value.
 */
static struct setting *new_word(const json_t *node, const char *word, struct origin origin)
{
	struct setting *setting = POOL_NEW(struct setting, word, word, origin);
	const char *name;
	json_t *used;

	json_object_foreach(j_get(node, "uses"), name, used) {
		const char *value = j_str(used, "");

		if (!*value || in_words(SESSION_VARIABLES, name))
			continue;
		/* Compose splits a string into words after interpolation. */
		setting->substituted |= contains(word, value) ||
					(strpbrk(value, " \"'\\") && contains(value, word));
		if (streq(argument_of(word).value, value))
			setting->reference = name;
	}
	setting->private = setting->substituted;
	return setting;
}

static void add_words(struct container *container, const json_t *node, const char *key)
{
	json_auto_t *words = j_get(node, "value") ? shell_split(j_str(node, "value")) : NULL;
	struct origin origin = compose_origin(node, NULL);

	origin.key = key;
	J_FOREACH_STR(word, words) {
		origin.written = pool_string(word);
		LIST_APPEND(container->command, new_word(node, origin.written, origin));
	}
	J_FOREACH(item, j_get(node, "items"))
		if (j_get(item, "value"))
			LIST_APPEND(container->command, new_word(item, j_str(item, "value"),
								 compose_origin(item, key)));
}

static void read_command(struct container *container, const json_t *service)
{
	add_words(container, yaml_get(service, "entrypoint"), "entrypoint");
	if (container->command.n > 0) {
		__typeof__(container->command) words = container->command;

		container->entrypoint = *words.items[0];
		container->command = (__typeof__(words)){ 0 };
		for (size_t i = 1; i < words.n; i++)
			LIST_APPEND(container->command, words.items[i]);
	}
	add_words(container, yaml_get(service, "command"), "command");
}

static void read_volume(struct container *container, const json_t *item, const char *home)
{
	const json_t *source = yaml_get(item, "source");
	struct setting setting = compose_setting(container, source, "volumes");
	bool bind = streq(yaml_value(item, "type"), "bind"), brief = j_get(item, "short");
	const char *path = bind && setting.value ? compose_path(source, home) : NULL;
	const char *selinux = yaml_value(item, "bind.selinux");
	const char *access = in_words(YES, yaml_value(item, "read_only")) ? "ro" : "rw";

	if (!setting.value)
		return;
	setting.origin = compose_origin(item, "volumes");
	container_add_parts(
		container, "volume", setting,
		(struct mount){
			either(path, setting.value), yaml_value(item, "target"),
			brief ? yaml_value(item, "options") :
				text("%s%s%s", access, selinux ? "," : "", either(selinux, "")),
			path, either(yaml_value(item, "type"), "volume"), .long_form = true,
			.made_if_missing =
				brief || !container->runtime->daemon ||
				in_words(YES, yaml_value(item, "bind.create_host_path")) });
}

static void read_port(struct container *container, const json_t *item)
{
	const char *address = yaml_value(item, "host_ip");
	const char *value =
		text("%s:%s:%s/%s", either(address, ""), either(yaml_value(item, "published"), ""),
		     either(yaml_value(item, "target"), ""),
		     either(yaml_value(item, "protocol"), "tcp"));

	if (j_get(item, "value"))
		apply(container, item, "ports", "publish");
	else
		container_add_port(container,
				   (struct setting){ value, value, compose_origin(item, "ports") });
}

static void read_keys(struct container *container, const json_t *service, const char *home)
{
	const json_t *privileged = yaml_get(service, "privileged");

	FOREACH_ROW(row, plain_keys) {
		apply(container, yaml_get(service, row->key), row->key, row->option);
		J_FOREACH(item, yaml_items(service, row->key))
			apply(container, item, row->key, row->option);
	}
	apply_assignments(container, j_get(service, "variables"), "env");
	apply_assignments(container, yaml_members(service, "labels"), "label");
	apply_assignments(container, yaml_members(service, "annotations"), "annotation");
	J_FOREACH(item, yaml_items(service, "volumes"))
		read_volume(container, item, home);
	J_FOREACH(item, yaml_items(service, "ports"))
		read_port(container, item);
	if (j_get(privileged, "value") && in_words(YES, lower_case(j_str(privileged, "value"))))
		apply(container, privileged, "privileged", "privileged");
	container->memlock = streq(yaml_value(service, "ulimits.memlock"), "-1") ||
			     streq(yaml_value(service, "ulimits.memlock.soft"), "-1");
}

static void read_image_user(struct container *container, const json_t *parsed)
{
	const json_t *user = j_get(parsed, "image_user");

	if (!user || container->user.written)
		return;
	container->user = (struct setting){ j_str(user, "value"),
					    j_true(user, "open") ? NULL : j_str(user, "value"),
					    compose_origin(user, NULL) };
	container->image_groups = j_true(parsed, "image_groups");
}

struct container *compose_container(const json_t *parsed, const struct host *host)
{
	const json_t *project = j_get(parsed, "project"), *service = compose_service_of(parsed);
	const char *name = j_show(parsed, "service");
	const char *usual_name = text("%s-%s-1", j_show(project, "name"), name);
	struct container *container = POOL_NEW(
		struct container, .format = &compose_format, .runtime = host->runtime,
		.origin = compose_origin(service, NULL), .directory = j_str(project, "directory"),
		.name = name, .instance = { .value = usual_name },
		.description = path_name(j_str(yaml_get(service, "build.context"), "value")),
		.through_api = composer_of(host).docker);

	container->image = compose_setting(container, yaml_get(service, "image"), "image");
	compose_read_devices(container, service, host);
	read_keys(container, service, j_str(project, "home"));
	read_command(container, service);
	read_image_user(container, parsed);
	compose_add_faults(container, project, host);
	compose_read_prerequisites(container, project, service);
	if (j_get(parsed, "starter"))
		unit_read_start(&(struct unit_reader){ j_get(parsed, "starter"), host->service,
						       container });
	return container;
}
