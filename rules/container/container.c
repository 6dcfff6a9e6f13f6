#include "rules/container/container.h"

#include "rules/container/cdi.h"
#include "rules/container/runtime.h"

struct device_mapping *container_add_mapping(struct container *container, const char *option,
					     struct setting setting, const char *source)
{
	struct device_mapping *mapping =
		POOL_NEW(struct device_mapping, .option = option, .written = setting.written,
			 .source = source, .all_of_dev = in_words("/dev /dev/", source),
			 .origin = setting.origin);

	LIST_APPEND(container->devices, mapping);
	return mapping;
}

static bool is_device_mode(const char *s)
{
	return s && *s && !s[strspn(s, "rwm")];
}

/* Parses a CDI name, or SOURCE[:TARGET][:MODE], which Podman splits at every colon. */
struct device_mapping *container_add_device(struct container *container, struct setting device)
{
	bool cdi = is_cdi_name(device.value);
	char *rest = device.value && !cdi ? text("%s", device.value) : NULL;
	const char *source = strsep(&rest, ":"), *second = strsep(&rest, ":");
	struct device_mapping *mapping =
		container_add_mapping(container, "device", device, cdi ? device.value : source);

	mapping->cdi = cdi;
	if (startswith(second, "/")) {
		mapping->target = second;
		mapping->permissions = rest;
		mapping->malformed = rest && !is_device_mode(rest);
	} else if (second) {
		mapping->permissions = second;
		mapping->malformed = rest || !is_device_mode(second);
	}
	return mapping;
}

void container_set_privileged(struct container *container, struct setting privileged)
{
	container_add_mapping(container, "privileged", privileged, "/dev");
	container->unconfined = true;
}

struct mount *container_add_parts(struct container *container, const char *option,
				  struct setting setting, struct mount parts)
{
	struct mount *mount = pool_copy(&parts, sizeof(parts));

	mount->origin = setting.origin;
	LIST_APPEND(container->mounts, mount);
	if (in_globs("/dev,/dev/*", mount->source)) {
		struct device_mapping *mapping =
			container_add_mapping(container, option, setting, mount->source);

		mapping->mount = true;
		mapping->malformed = mount->target && !startswith(mount->target, "/");
		mapping->target = startswith(mount->target, "/") ? mount->target : mount->source;
	}
	return mount;
}

/* A source that starts with neither / nor . is the name of a volume. */
static const char *container_path(const struct container *container, const char *source)
{
	if (startswith(source, ".") && container->directory)
		return text("%s/%s", container->directory, source);
	return startswith(source, "/") ? source : NULL;
}

/* Parses SOURCE[:TARGET[:OPTIONS]]. */
struct mount *container_add_volume(struct container *container, struct setting volume)
{
	char *rest = volume.value ? text("%s", volume.value) : NULL;
	const char *source = strsep(&rest, ":"), *target = strsep(&rest, ":");
	const char *path = target ? container_path(container, source) : NULL;

	return container_add_parts(container, "volume", volume,
				   (struct mount){ source, target, rest, path,
						   .made_if_missing = container->runtime->daemon });
}

/* Parses type=bind,source=PATH,target=PATH,... */
struct mount *container_add_mount(struct container *container, struct setting mount)
{
	json_auto_t *fields = j_split(mount.value, ",");
	struct mount parts = { .long_form = true };

	J_FOREACH_STR(field, fields)
		if (in_globs("src=*,source=*", field))
			parts.source = text("%s", strchr(field, '=') + 1);
		else if (in_globs("dst=*,dest=*,destination=*,target=*", field))
			parts.target = text("%s", strchr(field, '=') + 1);
		else if (startswith(field, "type="))
			parts.type = text("%s", startswith(field, "type="));
		else if (in_words("z Z relabel=shared relabel=private", field))
			parts.options = parts.options ? text("%s,z", parts.options) : "z";
		else if (in_words("ro readonly ro=true readonly=true ro=1 readonly=1", field))
			parts.options = parts.options ? text("%s,ro", parts.options) : "ro";
	if (streq(parts.type, "bind"))
		parts.host_path = container_path(container, parts.source);
	return container_add_parts(container, "mount", mount, parts);
}

/* Parses NAME=VALUE. A bare NAME takes its value from the runtime's own environment. */
struct variable *container_add_variable(struct container *container, struct setting variable)
{
	char *value = text("%s", setting_text(&variable));
	const char *name = strsep(&value, "=");
	struct variable *added = POOL_NEW(struct variable, name, value, .origin = variable.origin);

	LIST_APPEND(container->variables, added);
	return added;
}

void container_add_group(struct container *container, struct setting group)
{
	LIST_APPEND(container->groups, pool_copy(&group, sizeof(group)));
}

struct fault *container_add_fault(struct container *container, struct origin origin,
				  const char *message, const char *remedy)
{
	struct fault *fault = POOL_NEW(struct fault, message, remedy, origin);

	LIST_APPEND(container->faults, fault);
	return fault;
}

const struct variable *container_variable(const struct container *container, const char *name)
{
	const struct variable *last = NULL;

	FOREACH_ITEM(variable, container->variables)
		if (streq(variable->name, name) && variable->value)
			last = variable;
	return last;
}

const struct setting *container_keep_groups_setting(const struct container *container)
{
	FOREACH_ITEM(group, container->groups)
		if (streq(group->value, KEEP_GROUPS))
			return group;
	return NULL;
}

bool container_keeps_groups(const struct container *container)
{
	return container->annotated_groups || container_keep_groups_setting(container);
}

const char *container_program(const struct container *container)
{
	const char *program = container->entrypoint.value;

	return !container->runtime->containers && startswith(program, "/") ? program : NULL;
}

const char *variable_text(const struct variable *variable)
{
	return variable->value ? text("%s=%s", variable->name, variable->value) : variable->name;
}

const char *mount_text(const struct mount *mount)
{
	json_auto_t *parts = json_array();

	j_add_str(parts, mount->source);
	j_add_str(parts, mount->target);
	j_add_str(parts, mount->options);
	return j_join(parts, ":");
}

const char *mapping_host_path(const struct device_mapping *mapping)
{
	const char *path = either(mapping->linked, mapping->source);

	if (!startswith(path, "/") || mapping->malformed)
		return NULL;

	/* Drop empty path components, so that /dev/dri/ equals /dev/dri. */
	json_auto_t *parts = j_split(path, "/");
	return text("/%s", j_join(parts, "/"));
}

struct command_line command_arguments(const struct container *container)
{
	json_auto_t *words = json_array();

	FOREACH_ITEM(word, container->command)
		j_add_str(words, either(setting_text(word), ""));
	return command_line_guess(words);
}

const struct setting *command_option(const struct container *container, const char *option)
{
	const struct argument *given = command_line_last(command_arguments(container), option);
	const struct setting *word = given ? container->command.items[given->last] : NULL;

	if (!word)
		return POOL_NEW(struct setting, NULL);
	return POOL_NEW(struct setting, .value = word->value ? given->value : NULL,
			.origin = word->origin);
}

bool command_has_word(const struct container *container, const char *wanted)
{
	/* Search inside each argument too, because "sh -c" takes a whole command as one. */
	FOREACH_ITEM(word, container->command)
		if (in_words(word->written, wanted))
			return true;
	return false;
}

const char *mount_remainder(const struct mount *mount, const char *path)
{
	size_t length = strlen(either(mount->target, ""));

	while (length > 0 && mount->target[length - 1] == '/')
		length--;
	if (length == 0 || !path || strncmp(path, mount->target, length) != 0)
		return NULL;
	return path[length] == '\0' || path[length] == '/' ? path + length : NULL;
}

const struct mount *container_mount_at(const struct container *container, const char *path)
{
	const struct mount *best = NULL;

	FOREACH_ITEM(mount, container->mounts)
		if (mount_remainder(mount, path) &&
		    (!best || mount_remainder(mount, path) >= mount_remainder(best, path)))
			best = mount;
	return best;
}

const struct setting *container_option(const struct container *container, const char *option)
{
	const struct setting *last = NULL;

	FOREACH_ITEM(given, container->options)
		if (streq(given->option, option))
			last = &given->setting;
	return last;
}

const char *container_command_text(const struct container *container)
{
	json_auto_t *words = json_array();

	j_add_str(words, setting_text(&container->entrypoint));
	FOREACH_ITEM(word, container->command)
		j_add_str(words, setting_text(word));
	return j_join(words, " ");
}
