/*
 * Lists the settings of a Quadlet or a systemd service file for migration, including the options of
 * a "docker run" command in ExecStart=.
 */
#include "lib/formats/run-line.h"
#include "lib/formats/unit.h"
#include "lib/quote.h"
#include "rules/container/run-options.h"
#include "rules/container/unit-reader.h"
#include "rules/migration/setting.h"

/* For these keys, each word of the value is a separate setting. */
#define WORD_KEYS \
	"AddCapability AddDevice After Annotation BindPaths BindReadOnlyPaths DropCapability Environment Label Sysctl"

struct lister {
	struct source_settings *settings;
	const json_t *unit, *account;
	const struct container *container;
	const char *directory; /* The absolute path of the unit's directory. */
};

/* Makes a path that is relative to the unit absolute, because the generated unit is elsewhere. */
static const char *with_absolute_path(const struct lister *l, const char *key, const char *value)
{
	bool relative = (streq(key, "Volume") && *value == '.') ||
			(streq(key, "EnvironmentFile") && !strchr("/%$", *value));
	const char *source = streq(key, "Mount") ?
				     either(strstr(value, "source=."), strstr(value, "src=.")) :
				     NULL;
	const char *directory = unit_literal(either(l->directory, "."));

	if (source)
		return text("%.*s%s/%s", (int)(strchr(source, '.') - value), value, directory,
			    strchr(source, '.'));
	return relative ? text("%s/%s", directory, either(startswith(value, "./"), value)) : value;
}

static const char *option_of_entry(const struct lister *l, const char *section, const char *key)
{
	static const struct {
		const char *key, *option;
	} of_process[] = {
		{ "BindPaths", "volume" },
		{ "BindReadOnlyPaths", "volume" },
		{ "DeviceAllow", "device" },
		{ "Environment", "env" },
		{ "EnvironmentFile", "env-file" },
		{ "ExecStart", "command" },
		{ "User", "account" },
	};

	if (streq(section, "Unit") && streq(key, "After"))
		return "after";
	if (streq(section, "Container"))
		return streq(key, "NoNewPrivileges") ? "implied" : option_of_quadlet_key(key);
	FOREACH_ROW(row, of_process)
		if (streq(section, "Service") && !l->container->runtime->containers &&
		    streq(row->key, key))
			return row->option;
	return NULL;
}

static void set_argument(const struct lister *l, struct source_setting *setting, const char *value)
{
	const char *key = setting->origin.key;
	bool expands_variables = !streq(setting->section, "Service");

	setting->argument = unit_expand(l->unit, l->account,
					expands_variables ? value : compose_literal(value));
	setting->verbatim =
		!setting->argument ||
		!streq(expands_variables ? unit_literal(setting->argument) : setting->argument,
		       value) ||
		!is_printable(value);
	if (startswith(key, "Bind") && setting->argument) {
		setting->approximate = *value != '/';
		setting->argument = text("%s%s%s", setting->argument,
					 contains(value, ":") ? "" : text(":%s", setting->argument),
					 streq(key, "BindReadOnlyPaths") ? ":ro" : "");
	}
	if (streq(key, "EnvironmentFile") && *value == '-')
		setting->approximate = true;
	if (streq(key, "DeviceAllow"))
		setting->approximate = true;
	if (streq(key, "User") && setting->argument && streq(setting->section, "Container") &&
	    unit_value(l->unit, "Container", "Group"))
		setting->argument =
			text("%s:%s", setting->argument, unit_value(l->unit, "Container", "Group"));
}

static void add_entry(const struct lister *l, const json_t *entry, bool is_word)
{
	const char *section = pool_string(j_str(entry, "section")), *key = j_str(entry, "key");
	const char *value = pool_string(j_str(entry, "value"));

	if (streq(section, "Container"))
		value = with_absolute_path(l, key, value);

	struct source_setting *setting = source_setting_add(
		l->settings, section, unit_origin(entry, text("%s=%s", key, j_str(entry, "value"))),
		j_string(is_word ? unit_requote(value) : value));

	setting->option = option_of_entry(l, section, key);
	if (streq(section, "Container") && streq(key, "Group"))
		setting->option = "implied";
	if (setting->option)
		set_argument(l, setting, is_word ? value : unit_unquote(value));
}

/* Adds a setting for each "run" option. Returns the index of the first word after the options. */
static size_t add_options(const struct lister *l, const json_t *words, const char *section)
{
	const struct command_line options = run_options_parse(words);

	FOREACH_ITEM(option, options.arguments) {
		const char *key = argument_key(option);
		const char *word =
			text("%s%s%s", option->name, option->has_value ? "=" : "", option->value);
		struct origin origin = unit_origin(json_array_get(words, option->first), word);

		if (streq(section, SECTION_RUN))
			origin.key = key;

		struct source_setting *setting = source_setting_add(l->settings, section, origin,
								    j_string(unit_requote(word)));
		setting->option = streq(key, "net") ? "network" :
				  streq(key, "rm")  ? "implied" :
						      key;
		set_argument(l, setting, option->value);
	}
	return options.end;
}

static void add_podman_arguments(const struct lister *l)
{
	json_auto_t *words = unit_words(l->unit, "Container", "PodmanArgs", UNIT_ARGS);

	for (size_t i = add_options(l, words, "Container"); i < json_array_size(words); i++)
		add_entry(l, json_array_get(words, i), true);
}

static void add_run_line(const struct lister *l, const json_t *entry)
{
	json_auto_t *words = unit_split(entry, UNIT_ARGS), *argv = unit_argv(entry);

	for (size_t i = run_line_find(argv).rest; i > 0; i--)
		json_array_remove(words, 0);

	const json_t *image = json_array_get(words, add_options(l, words, SECTION_RUN));
	if (image)
		source_setting_add(l->settings, SECTION_RUN,
				   unit_origin(image, pool_string(j_str(image, "value"))), NULL)
			->option = "image";
}

/* A key that is given an empty value resets the lines before it. */
static bool is_in_effect(const json_t *unit, const json_t *entry)
{
	json_auto_t *entries = unit_all(unit, j_str(entry, "section"), j_str(entry, "key"));

	J_FOREACH(other, entries)
		if (other == entry)
			return true;
	return false;
}

void unit_list_settings(struct source_settings *settings, const json_t *unit,
			const struct container *container, const struct host *host,
			const char *directory)
{
	const struct lister l = { settings, unit,
				  host->user ? host->service :
					       pool_json(json_pack("{sb}", "rootful", true)),
				  container, directory };

	J_FOREACH(entry, j_get(unit, "entries")) {
		const char *key = j_str(entry, "key");
		json_auto_t *words =
			in_words(WORD_KEYS, key) ?
				unit_split(entry, in_words("AddDevice After", key) ? UNIT_LIST :
										     UNIT_ARGS) :
				NULL;

		if (!is_in_effect(unit, entry) ||
		    (streq(key, "PodmanArgs") && j_is(entry, "section", "Container")))
			continue;
		if (streq(key, "ExecStart") && container->format == &command_format)
			add_run_line(&l, entry);
		else if (!words)
			add_entry(&l, entry, false);
		else
			J_FOREACH(word, words)
				add_entry(&l, word, true);
	}
	add_podman_arguments(&l);
}
