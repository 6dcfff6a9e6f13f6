/* Converts a parsed Quadlet to the container that Quadlet and systemd would create. */
#include "lib/formats/unit.h"
#include "lib/number.h"
#include "rules/container/quadlet/keys.h"
#include "rules/container/quadlet/quadlet.h"
#include "rules/container/run-options.h"
#include "rules/container/unit-reader.h"

#define WIDER_DROPINS_SINCE version_threshold("podman_quadlet_wider_dropins")

/* Quadlet keys that may be repeated, with the equivalent "run" option. */
static const struct {
	const char *key, *option;
} list_keys[] = {
	{ "GroupAdd", "group-add" },
	{ "AddDevice", "device" },
	{ "UIDMap", "uidmap" },
	{ "SubUIDMap", "uidmap" },
	{ "Volume", "volume" },
	{ "Environment", "env" },
	{ "Mount", "mount" },
	{ "PublishPort", "publish" },
	{ "Label", "label" },
	{ "Ulimit", "ulimit" },
	{ "Network", "network" },
	{ "Annotation", "annotation" },
	{ "EnvironmentFile", "env-file" },
	{ "AddCapability", "cap-add" },
	{ "DropCapability", "cap-drop" },
	{ "Tmpfs", "tmpfs" },
};

/* Quadlet keys of which only the last value counts, with the equivalent "run" option. */
static const struct {
	const char *key, *option;
} single_keys[] = {
	{ "UserNS", "userns" },
	{ "RemapUsers", "userns" },
	{ "Pod", "pod" },
	{ "ShmSize", "shm-size" },
	{ "Entrypoint", "entrypoint" },
	{ "ContainerName", "name" },
	{ "Memory", "memory" },
	{ "HostName", "hostname" },
	{ "Pull", "pull" },
	{ "ReadOnly", "read-only" },
	{ "WorkingDir", "workdir" },
	{ "LogDriver", "log-driver" },
	{ "StopTimeout", "stop-timeout" },
	{ "HealthInterval", "health-interval" },
	{ "HealthTimeout", "health-timeout" },
	{ "HealthStartPeriod", "health-start-period" },
	{ "HealthRetries", "health-retries" },
};

/* The keys that are read elsewhere, or whose value cannot keep a container from starting. */
#define OTHER_KNOWN_KEYS \
	"AutoUpdate,Exec,GlobalArgs,Group,HealthCmd,Image,NoNewPrivileges,PodmanArgs,SecurityLabelDisable,ServiceName,User"

static void note_unexamined(const struct unit_reader *r, const json_t *entry)
{
	const struct origin origin = unit_origin(entry, j_str(entry, "key"));

	r->container->unexamined = r->container->unexamined ?: pool_copy(&origin, sizeof(origin));
}

bool quadlet_key_is_read(const char *key)
{
	FOREACH_ROW(row, list_keys)
		if (streq(row->key, key))
			return true;
	FOREACH_ROW(row, single_keys)
		if (streq(row->key, key))
			return true;
	return in_globs(OTHER_KNOWN_KEYS, key);
}

static void read_arguments(const struct unit_reader *r, const char *key)
{
	json_auto_t *words = unit_words(r->unit, "Container", key, UNIT_ARGS);
	const struct command_line options = run_options_parse(words);

	FOREACH_ITEM(option, options.arguments) {
		struct setting setting =
			unit_setting(r, json_array_get(words, option->first), option->value);

		setting.origin.text =
			text("%s%s%s", option->name, *option->value ? "=" : "", option->value);
		setting.origin.option = argument_key(option);
		run_option_apply_typed(r->container, option, setting);
	}
	if (options.end < json_array_size(words) ||
	    (options.arguments.n > 0 && streq(key, "GlobalArgs")))
		note_unexamined(r, unit_last(r->unit, "Container", key));
}

/*
 * Reads AddDevice=-PATH. Quadlet tests whether the literal path exists before systemd expands
 * anything, so it always discards a CDI name or a path with % or $.
 */
static void read_optional_device(const struct unit_reader *r, const json_t *word)
{
	struct setting device = unit_setting(r, word, j_str(word, "value") + 1);

	device.origin.written = text("-%s", device.written);
	device.origin.text = text("AddDevice=%s", device.origin.written);

	struct device_mapping *mapping = container_add_device(r->container, device);
	mapping->optional = true;
	mapping->discarded = mapping->cdi || strpbrk(either(device.written, ""), "%$");
}

/*
 * Reads a volume whose source is installed beside the Quadlet. Until install.sh has run, the source
 * is still in the directory of the generated files.
 */
static void read_volume_beside(const struct unit_reader *r, const json_t *word, const char *volume)
{
	struct mount *mount = container_add_volume(r->container, unit_setting(r, word, volume));
	const char *directory = j_true(r->unit, "installer") ?
					text("%s/", r->container->directory) :
					unit_expand(r->unit, r->account, QUADLET_DIRECTORY);

	mount->beside_file = true;
	mount->origin.written = pool_string(j_str(word, "value"));
	mount->origin.text = text("Volume=%s", mount->origin.written);
	mount->host_path =
		directory && mount->source ? text("%s%s", directory, mount->source) : NULL;
}

static void read_list_word(const struct unit_reader *r, const char *option, const json_t *word)
{
	const char *value = j_str(word, "value"), *beside = startswith(value, QUADLET_DIRECTORY);

	if (streq(option, "device") && *value == '-')
		read_optional_device(r, word);
	else if (streq(option, "volume") && beside)
		read_volume_beside(r, word, beside);
	else
		run_option_apply(r->container, option, unit_setting(r, word, value));
}

static void read_user(const struct unit_reader *r)
{
	const char *user = unit_value(r->unit, "Container", "User"),
		   *group = unit_value(r->unit, "Container", "Group");

	if (user)
		r->container->user = unit_setting(r, unit_last(r->unit, "Container", "User"),
						  group ? text("%s:%s", user, group) : user);
}

/* Applies the options in the same order as Quadlet, where PodmanArgs= comes last and wins. */
static void read_options(const struct unit_reader *r)
{
	const char *unlabelled = unit_value(r->unit, "Container", "SecurityLabelDisable");

	read_arguments(r, "GlobalArgs");
	FOREACH_ROW(row, list_keys) {
		json_auto_t *words =
			unit_words(r->unit, "Container", row->key, quadlet_key_syntax(row->key));

		J_FOREACH(word, words)
			read_list_word(r, row->option, word);
	}
	FOREACH_ROW(row, single_keys)
		if (unit_value(r->unit, "Container", row->key))
			run_option_apply(r->container, row->option,
					 unit_last_setting(r, "Container", row->key));
	read_user(r);
	r->container->unconfined |= unit_value(r->unit, "Container", "SecurityLabelType") ||
				    (unlabelled && !in_globs("[Ff]alse,[Nn]o,0,off", unlabelled));
	read_arguments(r, "PodmanArgs");
	J_FOREACH(entry, j_get(r->unit, "entries"))
		if (j_is(entry, "section", "Container") &&
		    !quadlet_key_is_read(j_str(entry, "key")))
			note_unexamined(r, entry);
}

static void read_command(const struct unit_reader *r)
{
	json_auto_t *words = unit_split(unit_last(r->unit, "Container", "Exec"), UNIT_ARGS);

	r->container->image = unit_last_setting(r, "Container", "Image");
	J_FOREACH(word, words)
		LIST_APPEND(r->container->command, unit_word_setting(r, word));
}

static bool podman_ignores(const json_t *unit, const char *podman, const char *dropin)
{
	const char *name = j_show(unit, "name"), *folder = path_name(path_parent(dropin));
	bool own = streq(folder, text("%s.container.d", name)) ||
		   streq(folder, text("%.*s@.container.d", (int)strcspn(name, "@"), name));

	return version_below(podman, own ? QUADLET_DROPINS_SINCE : WIDER_DROPINS_SINCE);
}

static json_t *without_files(const json_t *items, const json_t *files)
{
	json_t *kept = json_array();

	J_FOREACH(item, items)
		if (!json_object_get(files, j_str(item, "file")))
			json_array_append(kept, item);
	return kept;
}

/*
 * Returns a copy of the unit without the entries of drop-ins that this Podman version ignores.
 * Those drop-ins are listed under "ignored_dropins".
 */
static json_t *as_podman_reads(const json_t *whole, const char *podman)
{
	json_t *unit = json_copy((json_t *)whole);
	json_auto_t *ignored = json_object();

	J_FOREACH_STR(dropin, j_get(unit, "dropins"))
		if (podman_ignores(unit, podman, dropin)) {
			j_add_str(j_array(unit, "ignored_dropins"), dropin);
			j_set_bool(ignored, dropin, true);
		}
	json_object_set_new(unit, "entries", without_files(j_get(whole, "entries"), ignored));
	json_object_set_new(unit, "faults", without_files(j_get(whole, "faults"), ignored));
	return unit;
}

struct container *quadlet_container(const json_t *whole, const struct host *host)
{
	const json_t *unit = pool_json(as_podman_reads(whole, host_runtime_version(host)));
	struct unit_reader r = {
		unit,
		host->service,
		POOL_NEW(struct container, .format = &quadlet_format, .runtime = host->runtime,
			 .source.document = unit, .origin = unit_origin(unit, NULL),
			 .directory = path_parent(j_show(unit, "file")),
			 .name = j_show(unit, "name"),
			 .instance.value = text(QUADLET_NAME_PREFIX "%s", j_show(unit, "name"))),
	};

	read_options(&r);
	read_command(&r);
	unit_read_start(&r);
	return r.container;
}
