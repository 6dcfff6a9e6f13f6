/* Converts a systemd service file to a struct container, whether or not it runs a container. */
#include "lib/formats/run-line.h"
#include "rules/container/command/command.h"
#include "rules/container/run-options.h"
#include "rules/container/systemd/systemd.h"
#include "rules/container/unit-reader.h"

/*
 * DeviceAllow= classes, as named in /proc/devices, and the device nodes with those major numbers.
 */
static const struct {
	const char *name, *nodes;
} classes[] = {
	{ "char-drm", "/dev/dri" },
	{ "char-accel", "/dev/accel" },
	{ "char-kfd", "/dev/kfd" },
	{ "char-nvidia", "/dev/nvidia[0-9c]*" },
	{ "char-nvidia-frontend", "/dev/nvidia[0-9c]*" },
	{ "char-nvidia-uvm", "/dev/nvidia-uvm*" },
};

void service_allow_device(struct container *container, struct setting allowed)
{
	json_auto_t *words = j_split(allowed.value, " \t");
	const char *node = pool_string(j_at(words, 0)), *permissions = pool_string(j_at(words, 1));
	json_auto_t *sources = json_array();

	FOREACH_ROW(class, classes)
		if (node && in_globs(node, class->name))
			j_add_once(sources, class->nodes);
	J_FOREACH_STR(source, sources)
		container_add_mapping(container, "device", allowed, pool_string(source))
			->permissions = permissions;
	if (in_globs("char-*,block-*", node))
		return;

	struct device_mapping *mapping = container_add_mapping(container, "device", allowed, node);
	mapping->permissions = permissions;
	if (in_globs("/dev/dri,/dev/dri/,/dev/accel,/dev/accel/,*[*]*", node))
		mapping->dropped =
			"DeviceAllow= takes one device node or a class such as char-drm, and systemd ignores anything else";
}

/* Outside command lines, systemd expands specifiers but not environment variables. */
static struct setting plain_setting(const struct unit_reader *r, const json_t *word)
{
	struct setting setting = unit_setting(r, word, j_str(word, "value"));
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (const char *s = setting.written; *s; s++)
		fprintf(f, *s == '$' ? "$%c" : "%c", *s);
	setting.value = unit_expand(r->unit, r->account, buffer_end(&b));
	return setting;
}

static bool is_on(const struct unit_reader *r, const char *key)
{
	return in_words("1 yes y true t on",
			lower_case(either(unit_value(r->unit, "Service", key), "")));
}

/* Adds the bind mounts under `key`. Returns true if any of them is from /dev. */
static bool read_binds(const struct unit_reader *r, const char *key)
{
	json_auto_t *words = unit_words(r->unit, "Service", key, UNIT_ARGS);
	bool binds_devices = false;

	J_FOREACH(word, words) {
		struct setting bind = plain_setting(r, word);
		char *target = text("%s", either(bind.value, "-"));
		const char *source = strsep(&target, ":");

		binds_devices |= in_globs("/dev/*,-/dev/*", source);
		if (*source == '/' && !startswith(source, "/dev/"))
			container_add_parts(r->container, "volume", bind,
					    (struct mount){ source,
							    either(strsep(&target, ":"), source),
							    streq(key, "BindPaths") ? NULL : "ro",
							    .host_path = source, .type = "bind",
							    .long_form = true });
	}
	return binds_devices;
}

static void read_devices(const struct unit_reader *r)
{
	json_auto_t *entries = unit_all(r->unit, "Service", "DeviceAllow");
	struct container *container = r->container;
	bool bound = read_binds(r, "BindPaths");
	bool hidden = !(read_binds(r, "BindReadOnlyPaths") || bound) && is_on(r, "PrivateDevices");
	struct setting all = unit_last_setting(r, "Service", "ExecStart");

	J_FOREACH(entry, entries)
		service_allow_device(container, unit_setting(r, entry, j_str(entry, "value")));
	all.written = "/dev";
	all.origin.text = "a service without DeviceAllow=";
	if (hidden)
		all.origin = unit_last_setting(r, "Service", "PrivateDevices").origin;
	if (hidden || (json_array_size(entries) == 0 && !is_on(r, "PrivateDevices") &&
		       !in_words("closed strict", unit_value(r->unit, "Service", "DevicePolicy"))))
		container_add_mapping(container, "device", all, "/dev");
	FOREACH_ITEM(mapping, container->devices)
		if (hidden) {
			mapping->dropped =
				"PrivateDevices= gives the service its own /dev, without the device node";
			mapping->remedy = "PrivateDevices=no";
		}
}

static void read_account(const struct unit_reader *r, const struct host *host)
{
	struct container *container = r->container;
	const json_t *described = j_get(host->census, "service");

	container->user = unit_last_setting(r, "Service", "User");
	container->account = j_get(r->unit, "account");
	if (!container->account && j_is(described, "user", container->user.value))
		container->account = described;
	if (!container->account && is_on(r, "DynamicUser")) {
		container->user = unit_last_setting(r, "Service", "DynamicUser");
		container->user.value = DYNAMIC_USER;
	}
	if (host->user)
		return;
	FOREACH_ITEM(group, container->service_groups)
		container_add_group(container, *group);
	if (unit_value(r->unit, "Service", "Group"))
		container_add_group(container, unit_last_setting(r, "Service", "Group"));
}

static void read_variables(const struct unit_reader *r)
{
	json_auto_t *words = unit_words(r->unit, "Service", "Environment", UNIT_ARGS);
	json_auto_t *files = unit_all(r->unit, "Service", "EnvironmentFile");

	J_FOREACH(word, words)
		container_add_variable(r->container, plain_setting(r, word));
	J_FOREACH(file, files)
		if (!startswith(j_str(file, "value"), "-"))
			run_option_apply(r->container, "env-file", plain_setting(r, file));
}

static void read_process(const struct unit_reader *r, struct words words, const struct host *host)
{
	struct container *container = r->container;

	FOREACH_ITEM(word, words.list)
		if (container->entrypoint.written)
			LIST_APPEND(container->command, word);
		else
			container->entrypoint = *word;
	if (container->entrypoint.value)
		container->entrypoint.value += strspn(container->entrypoint.value, "-@:+!");
	container->network.value = "host";
	container->unconfined = true;
	container->memlock = streq(unit_value(r->unit, "Service", "LimitMEMLOCK"), "infinity");
	container->engine_label = unit_last_setting(r, "Unit", "X-TTS-Preflight-Engine");
	read_variables(r);
	read_devices(r);
	unit_read_start(r);
	read_account(r, host);
}

struct container *service_container(const json_t *unit, const struct host *host)
{
	const json_t *start = unit_last(unit, "Service", "ExecStart");
	json_auto_t *all = unit_split(start, UNIT_ARGS), *argv = unit_argv(start);
	bool runs_container = host->runtime->containers;
	const struct unit_reader r = {
		unit,
		host->user ? host->service : pool_json(json_pack("{sb}", "rootful", true)),
		POOL_NEW(struct container,
			 .format = runs_container ? &command_format : &systemd_format,
			 .runtime = host->runtime, .origin = unit_origin(unit, NULL),
			 .name = j_show(unit, "name"), .through_api = host->runtime->daemon),
	};
	struct words words = { 0 };

	J_FOREACH(word, all)
		if (!runs_container || J_INDEX(word) >= run_line_find(argv).rest)
			LIST_APPEND(words.list, unit_word_setting(&r, word));
	if (!start)
		container_add_fault(r.container, r.container->origin,
				    "the service has no ExecStart=", "add one under [Service]");
	if (runs_container) {
		command_apply(r.container, words);
		if (j_at(argv, 0))
			r.container->client =
				pool_string(j_at(argv, 0) + strspn(j_at(argv, 0), "-@:+!"));
		unit_read_start(&r);
	} else {
		read_process(&r, words, host);
	}
	return r.container;
}
