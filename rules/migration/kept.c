#include "rules/migration/kept.h"

#include "lib/secret.h"
#include "rules/container/run-options.h"
#include "rules/plan/secrets.h"

/* Options that rules need to see, and options that the request's own options can replace. */
#define CHECKED_OPTIONS "group-add mount name publish shm-size user userns volume"
#define REPLACEABLE "command entrypoint env image network"

static bool holds_secret(const char *key, const json_t *value)
{
	const char *s = json_string_value(value), *name;
	json_t *member;

	J_FOREACH(item, value)
		if (holds_secret(J_INDEX(item) > 0 &&
						 startswith(j_at(value, J_INDEX(item) - 1), "-") ?
					 j_at(value, J_INDEX(item) - 1) :
					 "",
				 item))
			return true;
	json_object_foreach((json_t *)value, name, member)
		if (holds_secret(name, member))
			return true;
	if (json_array_size(value) > 1 && secret_is_within(j_join(value, " ")))
		return true;
	return s && (contains(s, "$") ? secret_is_within(s) : secret_is_evident(key, s));
}

json_t *kept_begin(struct request *request, const struct format *format)
{
	if (!request->kept)
		request->kept = pool_json(
			json_pack("{ss sb s[]}", "format", format->name, "private", false, "uses"));
	return request->kept;
}

void kept_add(struct request *request, const struct format *format,
	      const struct source_setting *setting, bool private)
{
	const char *name, *argument = setting->argument;
	json_t *value;

	kept_begin(request, format);
	request->references = request->references ?: pool_json(json_object());

	json_t *entry = j_add_object(j_array(request->kept, "settings"));
	j_set_str(entry, "section", setting->section);
	j_set_str(entry, "key", setting->origin.key);
	j_set(entry, "value", setting->written);
	if (streq(setting->option, "env") && argument)
		argument = text("%.*s", (int)strcspn(argument, "="), argument);
	if (argument && in_words(CHECKED_OPTIONS " " REPLACEABLE, setting->option)) {
		j_set_str(entry, "option", setting->option);
		j_set_str(entry, "argument", argument);
	}
	json_object_foreach((json_t *)setting->uses, name, value) {
		j_add_once(j_array(request->kept, "uses"), name);
		j_set(j_object(request->references, name), "value", value);
	}
	if (private || holds_secret("", setting->written))
		j_set_bool(request->kept, "private", true);
}

const char *kept_command_argument(const struct request *request)
{
	return text("%s %s", either(request->entrypoint, ""),
		    either(request_public_exec(request), ""));
}

/*
 * True if some item of the list, split at `separator`, has `wanted` at index `field`. That field
 * identifies the item: an environment variable's name, or a mount's target.
 */
static bool list_has(const json_t *list, const char *separator, size_t field, const char *wanted)
{
	J_FOREACH_STR(item, list) {
		json_auto_t *fields = j_split(item, separator);

		if (streq(j_at(fields, field), wanted))
			return true;
	}
	return false;
}

static bool is_replaced(const struct request *request, const json_t *entry)
{
	const char *option = j_str(entry, "option"), *argument = j_str(entry, "argument");
	json_auto_t *paths = j_split(argument, ":");

	if (streq(option, "image"))
		return request->image && !streq(request->image, argument);
	if (streq(option, "command"))
		return !streq(kept_command_argument(request), argument);
	if (streq(option, "entrypoint"))
		return request->entrypoint;
	if (streq(option, "env"))
		return list_has(request->env, "=", 0, argument);
	if (streq(option, "volume"))
		return list_has(request->volume, ":", 1, either(j_at(paths, 1), argument));
	if (streq(option, "publish"))
		return request->port || request->listen || json_array_size(request->publish) > 0 ||
		       in_words("host none", request->network);
	if (streq(option, "network") || j_is(entry, "key", "networks") ||
	    j_is(entry, "section", "networks"))
		return request->network && !streq(request->network, argument);
	return false;
}

void kept_prune(struct request *request)
{
	json_t *settings = j_get(request->kept, "settings");

	for (size_t i = json_array_size(settings); i-- > 0;)
		if (is_replaced(request, json_array_get(settings, i)))
			json_array_remove(settings, i);
}

bool kept_has_variable(const struct request *request, const char *name)
{
	J_FOREACH(entry, j_get(request->kept, "settings"))
		if (j_is(entry, "option", "env") && j_is(entry, "argument", name))
			return true;
	return false;
}

void kept_apply(const struct request *request, struct container *container)
{
	container->unsandboxed = j_true(request->kept, "unsandboxed");
	J_FOREACH(entry, j_get(request->kept, "settings")) {
		const char *argument = j_str(entry, "argument");

		if (argument && in_words(CHECKED_OPTIONS, j_str(entry, "option")))
			run_option_apply(container, j_str(entry, "option"),
					 (struct setting){ argument,
							   argument,
							   { .text = argument, .kept = true } });
	}
}
