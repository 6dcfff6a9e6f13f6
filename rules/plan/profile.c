#include "rules/plan/profile.h"

#include "lib/embedded.h"
#include "lib/file.h"
#include "lib/schema.h"

#define DIRECTORY "rules/engines/"
#define PLACEHOLDERS "backend device host port config arch compute_capability core"

json_t *profile_names(void)
{
	json_t *names = json_array();

	for (const struct embedded *file = embedded_files; file->path; file++) {
		const char *name = startswith(file->path, DIRECTORY);

		if (name)
			j_add_str(names, text("%.*s", (int)strcspn(name, "."), name));
	}
	return names;
}

bool profile_is_built_in(const char *name)
{
	return embedded_text(text(DIRECTORY "%s.json", name));
}

json_t *profile_built_in(const char *name)
{
	return embedded_json(text(DIRECTORY "%s.json", name));
}

static const char *check_placeholders(const json_t *profile, const json_t *value)
{
	const char *key, *problem = NULL;
	json_t *member;

	for (const char *s = json_string_value(value); s && (s = strstr(s, "{{")); s += 2) {
		const char *name = text("%.*s", (int)strcspn(s + 2, "}"), s + 2);

		if (!in_words(PLACEHOLDERS, name) &&
		    !j_find(j_get(profile, "models"), "role", name))
			return text("{{%s}} is neither a model's role nor one of: " PLACEHOLDERS,
				    name);
	}
	J_FOREACH(item, value)
		problem = either(problem, check_placeholders(profile, item));
	json_object_foreach((json_t *)value, key, member)
		problem = either(problem, check_placeholders(profile, member));
	return problem;
}

/* What a schema cannot say. */
static const char *check_sense(const json_t *profile)
{
	static const char *const required[] = { "need", "port", "backends" };

	FOREACH_ROW(key, required)
		if (!j_get(profile, *key))
			return text("\"%s\" is missing", *key);
	J_FOREACH(backend, j_get(profile, "backends"))
		if (profile_backend(profile, j_str(backend, "name")) != backend)
			return text("backends: %s is listed twice", j_str(backend, "name"));
	J_FOREACH(model, j_get(profile, "models"))
		if (in_words(PLACEHOLDERS, j_str(model, "role")) ||
		    j_find(j_get(profile, "models"), "role", j_str(model, "role")) != model)
			return text("models: the name \"%s\" is taken", j_str(model, "role"));
	J_FOREACH(fault, j_get(profile, "faults"))
		if (j_is(fault, "status", "fail") && !j_true(fault, "confirmed"))
			return text("faults: %s is unconfirmed, so it may warn but not fail",
				    j_str(fault, "id"));
	return check_placeholders(profile, profile);
}

static json_t *read_profile(const char *name)
{
	json_auto_t *names = profile_names();

	if (j_has(names, name))
		return json_deep_copy(profile_built_in(name));
	if (!contains(name, "/") && !endswith(name, ".json") && !path_exists(name))
		die("no engine \"%s\"; give a profile's file, or one of %s", name,
		    j_join(names, ", "));
	return load_json(name, PROFILE_MAX);
}

json_t *profile_load(const char *name_or_path)
{
	json_t *profile = read_profile(name_or_path);
	const char *problem = schema_check(embedded_json("schemas/profile.schema.json"), profile);
	const char *parent = problem ? NULL : j_str(profile, "extends");

	if (parent && !profile_is_built_in(parent)) {
		problem = text("extends: there is no built-in engine \"%s\"", parent);
	} else if (parent) {
		json_auto_t *inherited = profile_load(parent);

		json_object_update_missing(profile, inherited);
	}
	if (problem || (problem = check_sense(profile)))
		die("%s: %s", name_or_path, problem);
	return profile;
}

json_t *profile_backend(const json_t *profile, const char *backend)
{
	return j_find(j_get(profile, "backends"), "name", backend);
}

const char *profile_setting(const json_t *profile, const char *backend, const char *key)
{
	return either(j_str(profile_backend(profile, backend), key), j_str(profile, key));
}

bool fault_concerns(const json_t *fault, const char *backend, const json_t *device)
{
	static const char *const globbed[] = { "driver", "arch" };
	const json_t *when = j_get(fault, "when");

	FOREACH_ROW(key, globbed)
		if (j_get(when, *key) && !in_globs(j_str(when, *key), j_str(device, *key)))
			return false;
	if (j_get(when, "integrated") &&
	    !json_equal(j_get(when, "integrated"), j_get(device, "integrated")))
		return false;
	return !j_get(when, "backends") || j_has(j_get(when, "backends"), backend);
}
