#include "rules/container/unit-view.h"

#include <ctype.h>

#include "lib/number.h"
#include "rules/container/quadlet-keys.h"

#define WIDER_DROPINS_SINCE "5.2" /* container.d, and a-.container.d */
#define SPEECH_WORDS \
	"*tts*,*text-to-speech*,*kokoro*,*piper*,*zonos*,*inflect*,*audiocpp*,*audio.cpp*"

/* In Quadlet's order, so that PodmanArgs comes last and wins. */
static const struct {
	const char *key, *option;
	enum unit_syntax syntax;
} lists[] = {
	{ "GroupAdd", "group-add", UNIT_WHOLE }, { "AddDevice", "device", UNIT_LIST },
	{ "UIDMap", "uidmap", UNIT_LIST },	 { "SubUIDMap", "uidmap", UNIT_LIST },
	{ "Volume", "volume", UNIT_WHOLE },	 { "Environment", "env", UNIT_ARGS },
	{ "Mount", "mount", UNIT_ARGS },	 { "PublishPort", "publish", UNIT_WHOLE },
};

static const struct {
	const char *key, *option;
} singles[] = {
	{ "User", "user" }, { "UserNS", "userns" },	      { "RemapUsers", "userns" },
	{ "Pod", "pod" },   { "SecurityLabelType", "label" }, { "SecurityLabelDisable", "label" },
};

static const struct {
	const char *flag, *option;
} short_flags[] = { { "-e", "env" }, { "-p", "publish" }, { "-u", "user" }, { "-v", "volume" } };

#define VALUED_OPTIONS                                                                         \
	"device device-cgroup-rule env gpus group-add mount pod publish runtime security-opt " \
	"uidmap user userns volume"

static json_t *add_option(json_t *view, const json_t *word, const char *name, const char *value)
{
	json_t *option = json_copy((json_t *)word);

	j_set_str(option, "option", name);
	j_set_str(option, "value", value);
	json_array_append_new(j_array(view, "options"), option);
	return option;
}

static void add_arguments(json_t *view, const json_t *unit, const char *key)
{
	json_auto_t *words = unit_words(unit, "Container", key, UNIT_ARGS);

	J_FOREACH(word, words) {
		const char *s = j_str(word, "value"), *name = startswith(s, "--"), *value = NULL;
		const char *equals = name ? strchr(name, '=') : NULL;

		if (equals) {
			name = text("%.*s", (int)(equals - name), name);
			value = equals + 1;
		}
		FOREACH_ROW(row, short_flags)
			if (startswith(s, row->flag)) {
				name = row->option;
				value = s[2] ? s + 2 + (s[2] == '=') : NULL;
			}
		if (in_words(VALUED_OPTIONS, name))
			value = either(value,
				       j_str(json_array_get(words, J_INDEX(word) + 1), "value"));
		if (in_words(VALUED_OPTIONS, name) ?
			    value != NULL :
			    streq(name, "privileged") && !streq(value, "false"))
			add_option(view, word, name, either(value, ""));
	}
}

static void add_options(json_t *view, const json_t *unit)
{
	const char *group = unit_value(unit, "Container", "Group");

	j_array(view, "options");
	add_arguments(view, unit, "GlobalArgs");
	FOREACH_ROW(row, lists) {
		json_auto_t *words = unit_words(unit, "Container", row->key, row->syntax);

		J_FOREACH(word, words)
			add_option(view, word, row->option, j_str(word, "value"));
	}
	FOREACH_ROW(row, singles) {
		const char *value = unit_value(unit, "Container", row->key);

		if (value)
			add_option(view, unit_last(unit, "Container", row->key), row->option,
				   group && streq(row->key, "User") ? text("%s:%s", value, group) :
								      value);
	}
	add_arguments(view, unit, "PodmanArgs");
}

const json_t *view_option(const json_t *view, const char *name)
{
	const json_t *last = NULL;

	FOREACH_PODMAN_OPTION(option, view, name)
		last = option;
	return last;
}

const json_t *view_variable(const json_t *view, const char *name)
{
	const char *prefix = text("%s=", name);
	const json_t *last = NULL;

	FOREACH_PODMAN_OPTION(option, view, "env")
		if (startswith(j_str(option, "value"), prefix))
			last = option;
	return last;
}

const char *variable_value(const json_t *option)
{
	return option ? strchr(j_str(option, "value"), '=') + 1 : NULL;
}

const char *option_text(const json_t *option)
{
	const char *key = j_str(option, "key"), *value = j_str(option, "value");

	if (j_get(option, "option") && endswith(key, "Args"))
		return text("--%s%s%s", j_str(option, "option"), *value ? "=" : "", value);
	return text("%s=%s", key, value);
}

static bool is_device_mode(const char *s)
{
	return s && *s && !s[strspn(s, "rwm")];
}

/* SOURCE[:TARGET][:MODE], cut at every colon as Podman cuts it. */
static void split_paths(json_t *pass, const char *value)
{
	char *rest = text("%s", value);
	const char *source = strsep(&rest, ":"), *second = strsep(&rest, ":");
	bool mount = j_true(pass, "mount");

	j_set_str(pass, "source", source);
	j_set_str(pass, "target", startswith(second, "/") ? second : mount ? source : NULL);
	if (second && !startswith(second, "/"))
		j_set_bool(pass, "malformed", mount || rest || !is_device_mode(second));
	else if (rest && !mount)
		j_set_bool(pass, "malformed", !is_device_mode(rest));
}

static void split_mount(json_t *pass, const char *value)
{
	json_auto_t *fields = j_split(value, ",");

	J_FOREACH_STR(field, fields)
		if (in_globs("src=*,source=*", field))
			j_set_str(pass, "source", strchr(field, '=') + 1);
		else if (in_globs("dst=*,dest=*,destination=*,target=*", field))
			j_set_str(pass, "target", strchr(field, '=') + 1);
}

static void add_pass(json_t *view, json_t *option, const json_t *account)
{
	const char *name = j_str(option, "option"), *written = j_str(option, "value");
	bool optional = j_is(option, "key", "AddDevice") && *written == '-';
	const char *value = unit_expand(j_get(view, "unit"), account, written + optional);
	json_auto_t *pass = json_copy(option);

	j_set_bool(pass, "optional", optional);
	j_set_bool(pass, "mount", in_words("volume mount", name));
	j_set_bool(pass, "cdi",
		   streq(name, "gpus") || (streq(name, "device") && in_globs("[!/]*/*=*", value)));
	if (streq(name, "privileged"))
		j_set_str(pass, "source", "/dev");
	else if (streq(name, "gpus"))
		j_set_str(pass, "source", text("nvidia.com/gpu=%s", written));
	else if (j_true(pass, "cdi"))
		j_set_str(pass, "source", value);
	else if (streq(name, "mount"))
		split_mount(pass, value);
	else if (value)
		split_paths(pass, value);
	j_set_str(pass, "expanded", value);
	j_set_bool(pass, "everything", in_words("/dev /dev/", j_str(pass, "source")));
	if (!j_true(pass, "mount") || in_globs("/dev,/dev/*", j_str(pass, "source")))
		json_array_append(j_array(view, "passes"), pass);
}

/* A new object with the options of the unit's gate; NULL when it has none. */
static json_t *unit_gate(const json_t *unit)
{
	static const char *const options[] = { "engine", "backend", "device", "access" };
	json_auto_t *entries = unit_all(unit, "Service", "ExecStartPre");

	J_FOREACH(entry, entries) {
		json_auto_t *words = unit_argv(entry);

		if (!j_has(words, "--gate"))
			continue;

		json_t *gate = json_copy(entry);
		j_set_bool(gate, "rootful", j_has(words, "--rootful"));
		J_FOREACH_STR(word, words)
			FOREACH_ROW(option, options) {
				const char *rest = startswith(startswith(word, "--"), *option);

				if (rest && strchr("=", *rest))
					j_set_str(gate, *option,
						  *rest ? rest + 1 :
							  j_at(words, J_INDEX(word) + 1));
			}
		return gate;
	}
	return NULL;
}

static bool is_for_speech(const json_t *unit)
{
	char *said = text("%s %s %s %s %s", j_show(unit, "name"),
			  either(unit_value(unit, "Container", "Image"), ""),
			  either(unit_value(unit, "Container", "Entrypoint"), ""),
			  either(unit_value(unit, "Container", "Exec"), ""),
			  either(unit_value(unit, "Unit", "Description"), ""));

	for (char *c = said; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return in_globs(SPEECH_WORDS, said);
}

static bool podman_ignores(const json_t *unit, const char *podman, const char *file)
{
	const char *name = j_show(unit, "name"), *folder = path_name(path_parent(file));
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

static void drop_ignored_dropins(json_t *view, json_t *unit, const char *podman)
{
	json_auto_t *ignored = json_object();

	J_FOREACH_STR(file, j_get(unit, "dropins"))
		if (podman_ignores(unit, podman, file)) {
			j_add_str(j_array(view, "ignored_dropins"), file);
			j_set_bool(ignored, file, true);
		}
	json_object_set_new(unit, "entries", without_files(j_get(unit, "entries"), ignored));
	json_object_set_new(unit, "faults", without_files(j_get(unit, "faults"), ignored));
}

json_t *view_make(json_t *unit, const json_t *account, const char *podman)
{
	json_t *view = json_pack("{sO s[]}", "unit", unit, "passes");

	drop_ignored_dropins(view, unit, podman);
	add_options(view, unit);
	J_FOREACH(option, j_get(view, "options"))
		if (in_words("device gpus mount privileged volume", j_str(option, "option")))
			add_pass(view, option, account);
	j_set_bool(view, "lifts_device_filter",
		   view_option(view, "device") || view_option(view, "privileged") ||
			   view_option(view, "device-cgroup-rule"));
	json_object_set_new(view, "gate", unit_gate(unit));
	j_set_bool(view, "speech", j_get(view, "gate") || is_for_speech(unit));
	return view;
}
