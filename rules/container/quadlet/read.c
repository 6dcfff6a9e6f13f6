/* From a parsed unit to the container that Quadlet and systemd make of it. */
#include "lib/formats/unit.h"
#include "lib/number.h"
#include "rules/container/quadlet/keys.h"
#include "rules/container/quadlet/quadlet.h"
#include "rules/container/run-options.h"

#define WIDER_DROPINS_SINCE "5.2" /* container.d, and a-.container.d for a-b.container */

struct reader {
	const json_t *unit, *account;
	struct container *container;
};

/* The keys that may be repeated, with the option that each becomes. */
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
};

/* The keys whose last value counts. */
static const struct {
	const char *key, *option;
} single_keys[] = {
	{ "UserNS", "userns" },
	{ "RemapUsers", "userns" },
	{ "Pod", "pod" },
	{ "Entrypoint", "entrypoint" },
};

static struct origin origin_of(const json_t *entry, const char *quoted)
{
	return (struct origin){ pool_string(j_str(entry, "file")), j_int(entry, "line"),
				pool_string(j_str(entry, "key")), quoted };
}

static struct setting setting_of(const struct reader *r, const json_t *entry, const char *value)
{
	const char *written = pool_string(value);

	if (!written)
		return (struct setting){ 0 };
	return (struct setting){ written, unit_expand(r->unit, r->account, written),
				 origin_of(entry, text("%s=%s", j_str(entry, "key"), written)) };
}

static struct setting *word_setting(const struct reader *r, const json_t *word)
{
	struct setting setting = setting_of(r, word, j_str(word, "value"));

	return pool_copy(&setting, sizeof(setting));
}

static struct setting last_setting(const struct reader *r, const char *section, const char *key)
{
	return setting_of(r, unit_last(r->unit, section, key), unit_value(r->unit, section, key));
}

static void read_arguments(const struct reader *r, const char *key)
{
	json_auto_t *words = unit_words(r->unit, "Container", key, UNIT_ARGS);

	for (size_t i = 0; i < json_array_size(words); i++) {
		const json_t *word = json_array_get(words, i);
		const char *next = j_str(json_array_get(words, i + 1), "value"), *value;
		const char *name = run_option_parse(j_str(word, "value"), next, &value);

		if (!name)
			continue;

		struct setting setting = setting_of(r, word, value);
		setting.origin.text = *value ? text("--%s=%s", name, value) : text("--%s", name);
		run_option_apply(r->container, name, setting);
		i += value == next;
	}
}

/* Quadlet looks for an optional device by its very text, before systemd has filled anything in. */
static void read_optional_device(const struct reader *r, const json_t *word)
{
	struct setting device = setting_of(r, word, j_str(word, "value") + 1);

	device.origin.text = text("AddDevice=-%s", device.written);

	struct device_mapping *mapping = container_add_device(r->container, device);
	mapping->optional = true;
	mapping->discarded = mapping->cdi || strpbrk(either(device.written, ""), "%$");
}

/* Until the install.sh beside the unit has run, the file lies where the unit does. */
static void read_volume_beside(const struct reader *r, const json_t *word, const char *volume)
{
	struct mount *mount = container_add_volume(r->container, setting_of(r, word, volume));
	const char *directory = j_true(r->unit, "installer") ?
					text("%s/", r->container->directory) :
					unit_expand(r->unit, r->account, QUADLET_DIRECTORY);

	mount->beside_file = true;
	mount->origin.text = text("Volume=%s", j_str(word, "value"));
	mount->host_path =
		directory && mount->source ? text("%s%s", directory, mount->source) : NULL;
}

static void read_list_word(const struct reader *r, const char *option, const json_t *word)
{
	const char *value = j_str(word, "value"), *beside = startswith(value, QUADLET_DIRECTORY);

	if (streq(option, "device") && *value == '-')
		read_optional_device(r, word);
	else if (streq(option, "volume") && beside)
		read_volume_beside(r, word, beside);
	else
		run_option_apply(r->container, option, setting_of(r, word, value));
}

static void read_user(const struct reader *r)
{
	const char *user = unit_value(r->unit, "Container", "User"),
		   *group = unit_value(r->unit, "Container", "Group");

	if (user)
		r->container->user = setting_of(r, unit_last(r->unit, "Container", "User"),
						group ? text("%s:%s", user, group) : user);
}

/* In Quadlet's own order, in which PodmanArgs= comes last and wins. */
static void read_options(const struct reader *r)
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
					 last_setting(r, "Container", row->key));
	read_user(r);
	r->container->unconfined |= unit_value(r->unit, "Container", "SecurityLabelType") ||
				    (unlabelled && !in_globs("[Ff]alse,[Nn]o,0,off", unlabelled));
	read_arguments(r, "PodmanArgs");
}

static void read_command(const struct reader *r)
{
	json_auto_t *words = unit_split(unit_last(r->unit, "Container", "Exec"), UNIT_ARGS);

	r->container->image = last_setting(r, "Container", "Image");
	J_FOREACH(word, words)
		LIST_APPEND(r->container->command, word_setting(r, word));
}

/* "ExecStartPre=ln -sfn TARGET LINK" is a way to pin a device without root. */
static void read_start_commands(const struct reader *r)
{
	json_auto_t *entries = unit_all(r->unit, "Service", "ExecStartPre"), *links = json_object();

	J_FOREACH(entry, entries) {
		json_auto_t *words = unit_argv(entry);
		size_t n = json_array_size(words);

		if (n > 3 && in_globs("ln,*/ln", j_at(words, 0)) &&
		    startswith(j_at(words, n - 2), "/"))
			j_set_str(links, j_at(words, n - 1), j_at(words, n - 2));
		r->container->waits_for_device |=
			in_globs("*/dev/*,*--gate*,*nvidia-*,*udevadm*", j_str(entry, "value"));
	}
	FOREACH_ITEM(mapping, r->container->devices)
		mapping->linked = pool_string(json_string_value(
			json_object_getn(links, mapping->written, strcspn(mapping->written, ":"))));
}

/* Any command but the gate and a few plain tests may make a path, and so does systemd for some
 * keys. */
static void read_preparation(const struct reader *r)
{
	json_auto_t *parts = json_array();

	J_FOREACH(entry, j_get(r->unit, "entries")) {
		const char *value = j_str(entry, "value");
		bool runs = j_is(entry, "key", "ExecStartPre") &&
			    !in_globs("*--gate*,test *,*/test *,*sleep *,*udevadm *", value);

		if (j_is(entry, "section", "Service") && *value &&
		    (runs || in_words("StateDirectory CacheDirectory RuntimeDirectory "
				      "LogsDirectory ConfigurationDirectory",
				      j_str(entry, "key"))))
			j_add_str(parts, either(unit_expand(r->unit, r->account, value), value));
	}
	if (json_array_size(parts) > 0)
		r->container->preparation = j_join(parts, " ");
}

/* By default systemd gives up after five starts within ten seconds. */
static bool retries_without_end(const json_t *unit)
{
	const char *pause = unit_value(unit, "Service", "RestartSec");
	const char *interval = unit_value(unit, "Unit", "StartLimitIntervalSec");
	const char *suffix = pause ? pause + strspn(pause, "0123456789 ") : NULL;
	bool slow = in_globs("min*,m", suffix) ||
		    ((streq(suffix, "") || startswith(suffix, "s")) && leading_number(pause) > 2);

	if (!in_words("always on-failure", unit_value(unit, "Service", "Restart")))
		return false;
	if (interval || unit_value(unit, "Unit", "StartLimitBurst"))
		return streq(interval, "0");
	return slow;
}

static void read_dependencies(const struct reader *r)
{
	static const char *const starters[] = { "WantedBy", "RequiredBy", "UpheldBy" };
	json_auto_t *after = unit_words(r->unit, "Unit", "After", UNIT_LIST);
	struct container *c = r->container;

	J_FOREACH(word, after) {
		struct setting *unit = word_setting(r, word);

		c->waits_for_device |= in_globs(
			"*.device,nvidia-*.service,systemd-udev-settle.service", unit->written);
		if (!c->device_unit && endswith(unit->written, ".device"))
			c->device_unit = unit->written;
		else
			LIST_APPEND(c->after, unit);
	}
	FOREACH_ROW(key, starters) {
		json_auto_t *units = unit_words(r->unit, "Install", *key, UNIT_LIST);

		J_FOREACH(word, units)
			if (!c->wanted_by.written && !endswith(j_str(word, "value"), ".device"))
				c->wanted_by = *word_setting(r, word);
	}
}

static void read_service(const struct reader *r)
{
	json_auto_t *groups = unit_words(r->unit, "Service", "SupplementaryGroups", UNIT_LIST);
	struct container *c = r->container;
	const json_t *entry = NULL;

	c->service = text("%s.service",
			  either(unit_value(r->unit, "Container", "ServiceName"), c->name));
	c->description = pool_string(unit_value(r->unit, "Unit", "Description"));
	c->gate = gate_of_unit(r->unit, &entry);
	c->gate_origin = origin_of(entry, NULL);
	J_FOREACH(word, groups)
		LIST_APPEND(c->service_groups, word_setting(r, word));
	c->retries = retries_without_end(r->unit);
	read_start_commands(r);
	read_preparation(r);
	read_dependencies(r);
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

/* A new unit without the drop-ins that this Podman does not read. It lists them instead. */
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
	struct reader r = {
		unit,
		host->service,
		POOL_NEW(struct container, .format = &quadlet_format, .parsed = unit,
			 .origin = origin_of(unit, NULL),
			 .directory = path_parent(j_show(unit, "file")),
			 .name = j_show(unit, "name")),
	};

	read_options(&r);
	read_command(&r);
	read_service(&r);
	return r.container;
}
