#include "rules/migration/compose-written.h"

#include "lib/formats/compose/merge.h"
#include "lib/formats/yaml-write.h"
#include "lib/formats/yaml.h"
#include "lib/quote.h"
#include "rules/container/compose/compose.h"

#define PATHS                                                                                    \
	"build.context,build.additional_contexts.*,develop.watch.path,env_file.path,label_file," \
	"secrets.*.file,configs.*.file,volumes.source"
#define NOT_PATHS "*://*,git@*,service:*"

static bool uses_session(const json_t *node)
{
	const char *name;
	json_t *value;

	json_object_foreach(j_get(node, "uses"), name, value)
		if (in_words(SESSION_VARIABLES, name))
			return true;
	return false;
}

static json_t *scalar(const json_t *node, const char *path, const char *home, json_t *uses)
{
	const char *value = j_str(node, "value");
	const char *profile = streq(path, "security_opt") && in_globs("seccomp[:=].*", value) ?
				      value + strlen("seccomp=") :
				      NULL;

	if (profile)
		return j_string(
			compose_literal(text("seccomp=%s/%s", j_show(node, "directory"), profile)));
	if ((in_globs(PATHS, path) && !in_globs("/*," NOT_PATHS, value)) ||
	    (in_globs("volumes.*.driver_opts.device", path) && startswith(value, ".")))
		return j_string(compose_literal(compose_path(node, home)));
	if (uses_session(node) || (!j_get(node, "written") && j_is(node, "type", "string")))
		return j_string(compose_literal(value));
	json_object_update(uses, j_get(node, "uses"));
	return yaml_as_written(node);
}

/* Relocates a volume or device that is written in short syntax, as one string. */
static json_t *short_form(const json_t *node, const char *path, const char *home, json_t *uses)
{
	const json_t *source = yaml_get(node, "source");
	const char *value = j_str(node, "short");

	if (streq(yaml_value(node, "type"), "bind") && *value != '/')
		return j_string(compose_literal(
			text("%s%s", compose_path(source, home), strchr(value, ':'))));
	if (uses_session(node))
		return j_string(compose_literal(value));
	json_object_update(uses, j_get(node, "uses"));
	return j_string(j_str(node, "written"));
}

static json_t *map(const json_t *node, const char *path, const char *home, json_t *uses)
{
	bool is_named_volume = streq(path, "volumes") && !streq(yaml_value(node, "type"), "bind");
	json_t *plain = json_object(), *member;
	const char *key;

	json_object_foreach(j_get(node, "members"), key, member)
		json_object_set_new(
			plain, key,
			compose_relocated(member, is_named_volume ? "" : text("%s.%s", path, key),
					  home, uses));
	if (streq(path, "build") && !j_get(plain, "context"))
		j_set_str(plain, "context", compose_literal(j_show(node, "directory")));
	return plain;
}

json_t *compose_relocated(const json_t *node, const char *path, const char *home, json_t *uses)
{
	if (j_get(node, "short"))
		return short_form(node, path, home, uses);
	/* Compose before 2.24 takes an env file only as a string. */
	if (streq(path, "env_file") && json_object_size(j_get(node, "members")) == 1)
		return compose_relocated(yaml_get(node, "path"), "env_file.path", home, uses);
	if (j_is(node, "type", "map"))
		return map(node, path, home, uses);
	if (!j_is(node, "type", "list"))
		return j_get(node, "value") ? scalar(node, path, home, uses) : json_null();

	json_t *items = json_array();
	J_FOREACH(item, j_get(node, "items"))
		json_array_append_new(items, compose_relocated(item, path, home, uses));
	return items;
}
