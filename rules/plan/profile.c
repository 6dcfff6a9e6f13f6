#include "rules/plan/profile.h"

#include "lib/embedded.h"
#include "lib/net/speech-request.h"
#include "lib/pool.h"
#include "lib/schema.h"

#define PLACEHOLDERS "backend device host port config arch compute_capability core"

static void add_name(json_t *names, const char *path)
{
	const char *name = startswith(path, PROFILE_DIRECTORY);

	if (name)
		j_add_once(names, text("%.*s", (int)strcspn(name, "."), name));
}

/* Engines from data directories come last, as they may inherit a compiled-in engine's images. */
json_t *profile_names(void)
{
	json_t *names = json_array(), *layers;
	const char *path;

	for (const struct embedded *file = embedded_files; file->path; file++)
		add_name(names, file->path);
	json_object_foreach((json_t *)embedded_layers(), path, layers)
		add_name(names, path);
	return names;
}

bool profile_is_compiled_in(const char *name, const char *backend)
{
	/* Without data directories, reuse the parsed profile. This keeps the gate fast. */
	if (!embedded_layers())
		return profile_backend(profile_built_in(name), backend);

	const char *content = embedded_text(text(PROFILE_DIRECTORY "%s.json", name));
	json_auto_t *profile = content ? json_loads(content, 0, NULL) : NULL;

	if (!j_get(profile, "backends") && j_get(profile, "extends"))
		return profile_is_compiled_in(j_str(profile, "extends"), backend);
	return profile_backend(profile, backend);
}

static void inherit(json_t *profile, json_t *parent)
{
	static const char *const overriding[] = { "model_download", "without_container" };

	/* The parent's "newer_options" describe its own "args", not those of the child. */
	if (j_get(profile, "args") && j_get(parent, "newer_options"))
		j_object(profile, "newer_options");
	/* These sections build on the parent's arguments and volumes too. */
	if (j_get(profile, "args") || j_get(profile, "volumes"))
		FOREACH_ROW(section, overriding)
			if (j_get(parent, *section) && !j_get(profile, *section))
				j_object(profile, *section);
	json_object_update_missing(profile, parent);
}

json_t *profile_built_in(const char *name)
{
	json_t *profile = name ? embedded_json(text(PROFILE_DIRECTORY "%s.json", name)) : NULL;

	if (j_get(profile, "extends"))
		inherit(profile, profile_built_in(j_str(profile, "extends")));
	return profile;
}

static const char *check_placeholders(const json_t *profile, const json_t *value, const char *known)
{
	const char *key, *problem = NULL;
	json_t *member;

	if (value == j_get(profile, "speech"))
		known = SPEECH_FIELDS;
	for (const char *s = json_string_value(value); s && (s = strstr(s, "{{")); s += 2) {
		const char *name = text("%.*s", (int)strcspn(s + 2, "}"), s + 2);

		if (in_words(known, name))
			continue;
		if (streq(known, SPEECH_FIELDS))
			return text("speech: {{%s}} is not one of: %s", name, known);
		if (!j_find(j_get(profile, "models"), "role", name))
			return text("{{%s}} is neither a model's role nor one of: %s", name, known);
	}
	J_FOREACH(item, value)
		problem = either(problem, check_placeholders(profile, item, known));
	json_object_foreach((json_t *)value, key, member)
		problem = either(problem, check_placeholders(profile, member, known));
	return problem;
}

static const char *check_speech(const json_t *speech)
{
	if (!speech || j_is(speech, "protocol", "wyoming"))
		return NULL;
	if (!j_get(speech, "path"))
		return "speech: a route over HTTP needs \"path\"";
	if (!speech_request_takes(speech, "text"))
		return "speech: a route over HTTP needs \"keys\" with \"text\", or {{text}} in \"body\" or \"query\"";
	if (j_is(speech, "method", "GET") && j_get(speech, "encoding"))
		return "speech: a GET request has no body, so \"encoding\" does not apply";
	if (j_get(speech, "audio_url") && j_get(speech, "stream"))
		return "speech: \"audio_url\" and \"stream\" exclude each other";
	return NULL;
}

/* Checks the constraints that the JSON schema cannot express. */
static const char *check_consistency(const json_t *profile)
{
	static const char *const required[] = { "need", "port", "backends" };
	const char *volume = j_str(profile, "model_download.volume");

	FOREACH_ROW(key, required)
		if (!j_get(profile, *key))
			return text("\"%s\" is missing", *key);
	if (volume && !json_object_get(j_get(profile, "volumes"), volume))
		return text("model_download: \"%s\" is not one of the profile's volumes", volume);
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
	return either(check_placeholders(profile, profile, PLACEHOLDERS),
		      check_speech(j_get(profile, "speech")));
}

const char *profile_complete(json_t *profile)
{
	static const char *const added_to[] = { "images", "wheels" };
	const char *problem = schema_check(embedded_json("schemas/profile.schema.json"), profile);
	const char *parent = j_str(profile, "extends");

	if (problem)
		return problem;
	if (parent && !profile_built_in(parent))
		return text("extends: there is no built-in engine \"%s\"", parent);
	FOREACH_ROW(table, added_to)
		json_array_extend(j_get(profile, *table), j_get(profile_built_in(parent), *table));
	inherit(profile, profile_built_in(parent));
	return check_consistency(profile);
}

/* Skips a leading "docker.io/", and returns the length of the rest without tag and digest. */
static size_t repository_length(const char **image)
{
	const char *name = *image = either(startswith(*image, "docker.io/"), *image);
	const char *last = strrchr(name, '/') ?: name;

	return (size_t)(last - name) + strcspn(last, ":@");
}

const char *image_tag(const char *image)
{
	const char *name = path_name(image), *tag = name ? name + strcspn(name, ":@") : "";

	if (*tag == ':')
		return text("%.*s", (int)strcspn(tag + 1, "@"), tag + 1);
	return *tag ? "" : "latest";
}

bool is_same_repository(const char *a, const char *b)
{
	if (!a || !b)
		return false;

	size_t length = repository_length(&a);

	return length == repository_length(&b) && strncmp(a, b, length) == 0;
}

json_t *profile_of_image(const char *image)
{
	json_auto_t *names = profile_names();

	J_FOREACH_STR(name, names) {
		json_t *profile = profile_built_in(name);

		J_FOREACH(row, j_get(profile, "images"))
			if (is_same_repository(image, j_str(row, "image")))
				return profile;
		J_FOREACH(backend, j_get(profile, "backends"))
			if (is_same_repository(
				    image,
				    profile_setting(profile, j_str(backend, "name"), "image")))
				return profile;
	}
	return NULL;
}

json_t *profile_of_module(const char *module)
{
	json_auto_t *names = module ? profile_names() : NULL;

	J_FOREACH_STR(name, names)
		J_FOREACH(words, j_get(profile_built_in(name), "args"))
			if (streq(j_at(words, 0), "-m") && streq(j_at(words, 1), module))
				return profile_built_in(name);
	return NULL;
}

json_t *profile_recognized_by(const char *description)
{
	json_auto_t *names = description ? profile_names() : NULL;

	J_FOREACH_STR(name, names)
		if (in_globs(j_str(profile_built_in(name), "recognized_by"), description))
			return profile_built_in(name);
	return NULL;
}

bool profile_image_is_cpu_only(const json_t *profile, const char *image)
{
	return j_true(profile, "cpu_only_image") &&
	       is_same_repository(image, j_str(profile, "image"));
}

const char *profile_task(const json_t *profile)
{
	return either(j_str(profile, "task"), "tts");
}

bool profile_prefers_cpu(const json_t *profile)
{
	return j_is(json_array_get(j_get(profile, "backends"), 0), "name", "cpu");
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

bool profile_gives_option(const json_t *profile, const char *backend, const json_t *program_options,
			  const char *option)
{
	const json_t *assumed =
		json_object_get(j_get(profile, "newer_options"), either(option, ""));

	if (!assumed)
		return true;
	return json_is_true(json_object_get(program_options, option) ?: assumed) &&
	       !j_has(j_get(profile_backend(profile, backend), "omits"), option);
}

json_t *profile_program_words(const json_t *profile)
{
	json_t *words = pool_json(json_array()), *unused;
	const char *option;

	json_object_foreach(j_get(profile, "newer_options"), option, unused)
		j_add_str(words, option);
	/* Options that every build has distinguish the engine's binary from a wrapper script. */
	J_FOREACH(group, j_at(words, 0) ? j_get(profile, "args") : NULL)
		if (startswith(j_at(group, 0), "--"))
			j_add_once(words, j_at(group, 0));
	J_FOREACH(fault, j_get(profile, "faults")) {
		j_add_str(words, j_str(fault, "when.program.has"));
		j_add_str(words, j_str(fault, "when.program.lacks"));
	}
	return words;
}
