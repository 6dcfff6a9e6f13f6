#include "rules/container/unit-reader.h"

#include "lib/number.h"
#include "rules/container/format.h"

/* systemd settings that cannot keep a container from starting. */
#define HARMLESS_KEYS                                                                                \
	"After=*,Before=*,Description=*,Documentation=*,Wants=*,StartLimit*,X-*,Environment=*,"      \
	"EnvironmentFile=-*,ExecStart=*,ExecStop*,ExecReload=*,ExecStartPre=-*,Restart*,Timeout*,"   \
	"KillMode=mixed,MemoryMax=*,OOMScoreAdjust=[0-9]*,SyslogIdentifier=*,Type=simple,Type=exec," \
	"Requires=docker.service,Requires=network-online.target"

struct origin unit_origin(const json_t *entry, const char *quoted)
{
	return (struct origin){ pool_string(j_str(entry, "file")), j_int(entry, "line"),
				pool_string(j_str(entry, "key")), quoted };
}

struct setting unit_setting(const struct unit_reader *r, const json_t *entry, const char *value)
{
	const char *written = pool_string(value);

	if (!written)
		return (struct setting){ 0 };

	struct origin origin = unit_origin(entry, text("%s=%s", j_str(entry, "key"), written));

	origin.written = written;
	return (struct setting){ written, unit_expand(r->unit, r->account, written), origin };
}

struct setting *unit_word_setting(const struct unit_reader *r, const json_t *word)
{
	struct setting setting = unit_setting(r, word, j_str(word, "value"));

	const char *name;
	json_t *variable;

	json_object_foreach(j_get(r->unit, "file_variables"), name, variable)
		setting.private |= contains(setting.written, text("${%s}", name)) ||
				   streq(startswith(setting.written, "$"), name);
	return pool_copy(&setting, sizeof(setting));
}

struct setting unit_last_setting(const struct unit_reader *r, const char *section, const char *key)
{
	return unit_setting(r, unit_last(r->unit, section, key), unit_value(r->unit, section, key));
}

/*
 * Reads the ExecStartPre= lines, noting any that wait for a device and any "ln -sfn TARGET LINK",
 * which gives a device a stable name without root.
 */
static void read_start_commands(const struct unit_reader *r)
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

/*
 * Collects the settings that may create a path before the container starts: keys such as
 * StateDirectory=, and any ExecStartPre= command except the gate and a few harmless ones.
 */
static void read_preparation(const struct unit_reader *r)
{
	json_auto_t *parts = json_array();

	J_FOREACH(entry, j_get(r->unit, "entries")) {
		const char *value = j_str(entry, "value");
		bool runs =
			j_is(entry, "key", "ExecStartPre") &&
			!in_globs(
				"*--gate*,test *,*/test *,*sleep *,*udevadm *,*nvidia-modprobe *,*docker container prune *",
				value);

		if (j_is(entry, "section", "Service") && *value &&
		    (runs || (r->container->runtime->containers &&
			      in_words("StateDirectory CacheDirectory RuntimeDirectory "
				       "LogsDirectory ConfigurationDirectory",
				       j_str(entry, "key")))))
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

static void read_dependencies(const struct unit_reader *r)
{
	static const char *const starters[] = { "WantedBy", "RequiredBy", "UpheldBy" };
	json_auto_t *after = unit_words(r->unit, "Unit", "After", UNIT_LIST);
	struct container *c = r->container;

	J_FOREACH(word, after) {
		struct setting *unit = unit_word_setting(r, word);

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
				c->wanted_by = *unit_word_setting(r, word);
	}
}

static void note_unexamined_keys(const struct unit_reader *r)
{
	J_FOREACH(entry, j_get(r->unit, "entries")) {
		const char *key = j_str(entry, "key"), *value = j_str(entry, "value");
		bool runs_itself = streq(key, "ExecStart") && !j_get(r->unit, "format");

		if (!in_words("Unit Service", j_str(entry, "section")) ||
		    r->container->unexamined ||
		    (in_globs(HARMLESS_KEYS, text("%s=%s", key, value)) && !runs_itself))
			continue;

		const struct origin origin = unit_origin(entry, key);

		r->container->unexamined =
			POOL_NEW(struct origin, origin.file, origin.line, key, text("%s=", key));
	}
}

void unit_read_start(const struct unit_reader *r)
{
	json_auto_t *groups = unit_words(r->unit, "Service", "SupplementaryGroups", UNIT_LIST);
	struct container *c = r->container;
	const json_t *entry = NULL;

	c->service = text("%s.service", either(unit_value(r->unit, "Container", "ServiceName"),
					       j_show(r->unit, "name")));
	c->description = pool_string(unit_value(r->unit, "Unit", "Description"));
	c->gate = gate_of_unit(r->unit, &entry);
	c->gate_origin = unit_origin(entry, NULL);
	J_FOREACH(word, groups)
		LIST_APPEND(c->service_groups, unit_word_setting(r, word));
	/* The runtime takes the value of "--env NAME" from the unit's own environment. */
	FOREACH_ITEM(variable, c->variables)
		if (!variable->value && c->format != &compose_format) {
			variable->value = pool_string(
				unit_expand(r->unit, r->account, text("${%s}", variable->name)));
			variable->private = variable->value;
		}
	/* A unit's MemoryMax= does not apply to a container that a daemon starts. */
	if (!c->memory_limit.written && !c->runtime->daemon)
		c->memory_limit = unit_last_setting(r, "Service", "MemoryMax");
	c->retries = retries_without_end(r->unit);
	read_start_commands(r);
	read_preparation(r);
	read_dependencies(r);
	if (!c->gate)
		note_unexamined_keys(r);
}
