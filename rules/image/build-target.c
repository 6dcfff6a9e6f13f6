#include "rules/image/build-target.h"

#include <strings.h>

#include "rules/plan/profile.h"

#define OWN_SWITCHES "GGML_" /* an engine's own switch overrides these */

static void add_stage(json_t *image, const json_t *stages, int64_t index, bool *seen)
{
	json_t *stage = json_array_get(stages, (size_t)index);

	if (!stage || seen[index])
		return;
	seen[index] = true;
	add_stage(image, stages, j_int(stage, "parent"), seen);
	J_FOREACH(source, j_get(stage, "sources"))
		add_stage(image, stages, j_int(source, ""), seen);
	json_array_append(j_array(image, "stages"), stage);
}

const json_t *image_word(const json_t *image, const char *globs)
{
	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps"))
			if (step_word(step, globs))
				return step_word(step, globs);
	return NULL;
}

/* A new array of the profiles to go by. One that extends another has that one's build. */
static json_t *known_profiles(const struct intent *intent)
{
	json_auto_t *names = profile_names();
	json_t *profiles = json_array();

	json_array_append(profiles, (json_t *)intent->profile);
	J_FOREACH_STR(name, names)
		if (!j_get(profile_built_in(name), "extends"))
			json_array_append(profiles, profile_built_in(name));
	return profiles;
}

/* A new object: the backend that each build option chooses. */
static json_t *switch_names(const json_t *profiles)
{
	json_t *names = json_object(), *option;
	const char *backend;

	J_FOREACH(profile, profiles)
		json_object_foreach(j_get(profile, "build.switches"), backend, option)
			j_set_str(names, j_str(option, ""), backend);
	return names;
}

/* As CMake reads a boolean. */
static bool is_on(const char *value)
{
	static const char *const truths[] = { "ON", "YES", "TRUE", "Y" };

	FOREACH_ROW(truth, truths)
		if (strcasecmp(value, *truth) == 0)
			return true;
	return strtol(value, NULL, 10) != 0;
}

/* Sets the step's switch for a backend, from -DNAME=ON, -DNAME:BOOL=ON or make's NAME=1. */
static void read_switch(json_t *by_backend, const json_t *names, const char *option,
			const json_t *word)
{
	const char *s = either(startswith(option, "-D"), option), *equals = strchr(s, '=');
	const char *backend = json_string_value(json_object_getn(names, s, strcspn(s, ":=")));
	const char *before = j_str(j_get(by_backend, either(backend, "none")), "name");

	if (!backend || !equals ||
	    (before && startswith(s, OWN_SWITCHES) && !startswith(before, OWN_SWITCHES)))
		return;

	json_t *entry = j_object(by_backend, backend);
	j_set_str(entry, "backend", backend);
	j_set_str(entry, "name", text("%.*s", (int)strcspn(s, ":="), s));
	j_set_bool(entry, "open", strpbrk(equals, "$`"));
	j_set_bool(entry, "on", is_on(equals + 1));
	j_set_int(entry, "line", j_int(word, "line"));
}

static void read_switches(json_t *image, const json_t *names, json_t *stage, json_t *step)
{
	static const char *const lists[] = { "assignments", "words" };
	json_auto_t *by_backend = json_object();
	const char *program = j_str(json_array_get(j_get(step, "words"), 0), "value"), *backend;
	json_t *entry;

	if (!in_words("RUN ENV", j_str(step, "instruction")) ||
	    in_words("echo printf grep", program))
		return;
	FOREACH_ROW(list, lists)
		J_FOREACH(word, j_get(step, *list)) {
			/* CMAKE_ARGS="-DA=ON -DB=OFF" is how pip is told. */
			const char *s = j_str(word, "value"), *defines = strstr(s, "=-D");
			json_auto_t *options =
				j_split(defines && *s != '-' ? defines + 1 : s, " ;");

			J_FOREACH_STR(option, options)
				if (program || startswith(option, "-D"))
					read_switch(by_backend, names, option, word);
		}
	json_object_foreach(by_backend, backend, entry) {
		j_set(entry, "stage", stage);
		j_set(entry, "step", step);
		j_set_bool(entry, "variable", !program);
		json_array_append(j_array(image, "switches"), entry);
	}
}

const json_t *image_switch(const json_t *image, const char *backend)
{
	const json_t *best = NULL;
	int best_rank = 0;

	J_FOREACH(entry, j_get(image, "switches")) {
		/* A command outranks a variable that may feed it. Either branch of an if may be
		 * taken. */
		int rank = 1 + 4 * !j_true(entry, "variable") + 2 * j_true(entry, "on") +
			   j_true(entry, "open");

		if (j_is(entry, "backend", backend) && rank > best_rank) {
			best = entry;
			best_rank = rank;
		}
	}
	return best;
}

/* By --engine, by the unit or by its name in the file; failing those, by its program. */
static void find_engine(json_t *image, const struct build_file *file, const json_t *profiles)
{
	const json_t *engine = file->intent->profile;

	if (!engine && file->unit && !streq(file->unit->engine, "generic"))
		engine = file->unit->profile;
	J_FOREACH(profile, profiles)
		if (!engine && j_get(profile, "entrypoint") &&
		    image_word(image, text("*%s*", j_str(profile, "name"))))
			engine = profile;
	j_set_bool(image, "engine_is_sure", engine);
	J_FOREACH(profile, profiles) {
		const char *program = path_name(j_str(profile, "entrypoint"));
		const char *option = j_str(profile, "build.switches.vulkan");

		if (!engine && program &&
		    (image_word(image, text("*%s*", program)) ||
		     (option && !startswith(option, OWN_SWITCHES) &&
		      image_word(image, text("*%s*", option)))))
			engine = profile;
	}
	j_set(image, "engine", (json_t *)engine);
}

/* The backend that the file itself is written for, of those that suit `device` if there is one. */
static const char *own_backend(const json_t *image, const json_t *contents, const json_t *device,
			       const char **ret_why)
{
	J_FOREACH(entry, j_get(image, "switches")) {
		const char *name = j_str(entry, "backend");

		if (j_true(entry, "on") &&
		    (!device || backend_suits(backend_by_name(name), device))) {
			*ret_why =
				text("%s on line %s", j_str(entry, "name"), j_show(entry, "line"));
			return name;
		}
	}
	*ret_why = "its base";
	if (in_globs("nvidia/cuda:*", j_str(contents, "base")) &&
	    (!device || j_is(device, "vendor", "nvidia")))
		return "cuda";
	if (in_globs("rocm/*", j_str(contents, "base")) &&
	    (!device || j_is(device, "vendor", "amd")))
		return "hip";
	*ret_why = "its packages";
	if (image_word(image, "mesa-vulkan-drivers,libvulkan1,libvulkan-dev,vulkan-loader*") &&
	    (!device || j_is(device, "kind", "gpu")))
		return "vulkan";
	return NULL;
}

/* Of the devices that a backend can use, one that the last stage has the libraries for, if any. */
static const json_t *likely_device(const json_t *census, const struct backend *backend,
				   const json_t *contents)
{
	const char *why;
	bool nvidia = stage_has(contents, "mesa-vulkan-drivers", &why) != PRESENT &&
		      (stage_has(contents, "libegl1", &why) == PRESENT ||
		       in_globs("nvidia/*", j_str(contents, "base")));
	const json_t *best = NULL;

	J_FOREACH(device, census_devices(census))
		if (backend_suits(backend, device) && !backend_obstacle(backend, device) &&
		    (!best || (is_nvidia(best) != nvidia && is_nvidia(device) == nvidia)))
			best = device;
	return best;
}

/* By --backend, by the unit, by the file's own words, or else by the device; NULL if none tells. */
static const char *find_backend(const json_t *image, const struct build_file *file,
				const struct binding *unit, const json_t *device,
				const char **ret_why)
{
	if (file->intent->backend)
		return file->intent->backend->name;
	if (unit && unit->backend) {
		*ret_why = unit->container->origin.file;
		return unit->backend->name;
	}

	const char *own = own_backend(image, j_get(image, "contents"), device, ret_why);
	if (own || !backend_native_to(device))
		return own;
	*ret_why = "the device";
	return backend_native_to(device)->name;
}

static void find_target(json_t *image, const struct build_file *file)
{
	const json_t *contents = j_get(image, "contents");
	const char *why = NULL, *own = own_backend(image, contents, NULL, &why);
	bool ours = j_get(image, "switches") || j_get(image, "engine");
	const struct binding *unit = file->unit && (ours || file->unit->speech) ? file->unit : NULL;
	const json_t *device = file->intent->device ?: unit ? binding_device(unit) : NULL;
	const char *backend = find_backend(image, file, unit, device, &why);
	json_auto_t *parts = json_array();

	if (!ours && (!backend || (!own && !file->named)))
		return;
	j_set_bool(image, "undecided", !backend);
	backend = either(backend, "cpu");
	if (!device || !backend_suits(backend_by_name(backend), device))
		device = likely_device(file->census, backend_by_name(backend), contents);
	j_set_str(image, "backend", backend);
	j_set(image, "device", (json_t *)device);
	if (device && !file->intent->device)
		j_add_str(parts, text("for %s", device_label(device)));
	if (!file->intent->backend && !j_true(image, "undecided"))
		j_add_str(parts, text("on %s, from %s", backend_by_name(backend)->title, why));
	if (json_array_size(parts) > 0)
		j_set_str(image, "inferred", text("taken to be %s", j_join(parts, "; ")));
}

/* The last stage that could be built in place of this one, and that has the backend on; or NULL. */
static const char *other_target(const json_t *stages, const json_t *names, const char *backend)
{
	bool has[CONTAINERFILE_STAGES_MAX] = { false };
	const char *target = NULL;

	J_FOREACH(stage, stages) {
		json_auto_t *own = json_object();
		int64_t parent = j_int(stage, "parent");
		bool on = parent >= 0 && has[parent];

		J_FOREACH(step, j_get(stage, "steps"))
			read_switches(own, names, stage, step);
		J_FOREACH(source, j_get(stage, "sources"))
			on |= has[j_int(source, "")];
		has[J_INDEX(stage)] = on || j_true(image_switch(own, backend), "on");
		if (has[J_INDEX(stage)] && j_get(stage, "name"))
			target = j_str(stage, "name");
	}
	return target;
}

json_t *image_describe(json_t *parsed, const struct build_file *file)
{
	const json_t *stages = j_get(parsed, "stages");
	int64_t last = file->stage ? containerfile_stage(parsed, file->stage) :
				     (int64_t)json_array_size(stages) - 1;
	json_auto_t *profiles = known_profiles(file->intent), *names = switch_names(profiles);
	json_t *image = json_pack("{sO}", "file", parsed);
	bool seen[CONTAINERFILE_STAGES_MAX] = { false };

	if (j_get(parsed, "fault") || last < 0)
		return image;
	j_set(image, "last", json_array_get(stages, (size_t)last));
	json_object_set_new(image, "contents", stage_contents(parsed, j_get(image, "last"), NULL));
	add_stage(image, stages, last, seen);
	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps"))
			read_switches(image, names, stage, step);
	find_engine(image, file, profiles);
	find_target(image, file);
	j_set_str(image, "other_target", other_target(stages, names, j_str(image, "backend")));
	return image;
}
