#include "rules/image/build-target.h"

#include "rules/framework/wheels.h"
#include "rules/image/toolkit.h"
#include "rules/plan/profile.h"
#include "rules/recipe/engine.h"
#include "rules/recipe/install.h"

static void add_stage(json_t *needed, const json_t *stages, int64_t index, bool *seen)
{
	json_t *stage = json_array_get(stages, (size_t)index);

	if (!stage || seen[index])
		return;
	seen[index] = true;
	add_stage(needed, stages, j_int(stage, "parent"), seen);
	J_FOREACH(source, j_get(stage, "sources"))
		add_stage(needed, stages, j_int(source, ""), seen);
	json_array_append(needed, stage);
}

json_t *image_stages(const json_t *parsed, const char *target)
{
	const json_t *stages = j_get(parsed, "stages");
	bool seen[CONTAINERFILE_STAGES_MAX] = { false };
	json_t *needed = pool_json(json_array());

	if (!j_get(parsed, "fault"))
		add_stage(needed, stages,
			  target ? containerfile_stage(parsed, target) :
				   (int64_t)json_array_size(stages) - 1,
			  seen);
	return needed;
}

const json_t *image_word(const json_t *image, const char *globs)
{
	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps"))
			if (step_word(step, globs))
				return step_word(step, globs);
	return NULL;
}

/*
 * Returns a new array of the engine profiles to look for in a Containerfile. Built-in profiles that
 * extend another are omitted because they are built the same way, and so are Python engines.
 */
static json_t *known_profiles(const struct intent *intent)
{
	json_auto_t *names = profile_names();
	json_t *profiles = json_array();

	json_array_append(profiles, (json_t *)intent->profile);
	J_FOREACH_STR(name, names)
		if (!j_get(profile_built_in(name), "extends") &&
		    !j_get(profile_built_in(name), "framework"))
			json_array_append(profiles, profile_built_in(name));
	return profiles;
}

/* Returns a new object that maps each build option to the backend that it enables. */
static json_t *switch_names(const json_t *profiles)
{
	json_t *names = json_object(), *option;
	const char *backend;

	J_FOREACH(profile, profiles)
		json_object_foreach(j_get(profile, "build.switches"), backend, option)
			j_set_str(names, j_str(option, ""), backend);
	return names;
}

const json_t *image_switch(const json_t *image, const char *backend)
{
	return options_switch(j_get(image, "switches"), backend);
}

bool image_builds_engine(const json_t *image)
{
	return j_get(image, "switches") || j_get(image, "engine");
}

const char *image_build_cuda(const json_t *image, int64_t *ret_line)
{
	const json_t *option = image_switch(image, "cuda");
	const json_t *build = json_array_get(j_get(option, "builds"), 0) ?: option;

	if (!j_true(option, "on"))
		return NULL;

	json_auto_t *contents = stage_contents(j_get(image, "file"), j_get(build, "stage"), NULL);
	return cuda_of_stage(contents, ret_line);
}

/*
 * True if the Containerfile mentions the engine's name. Python commands and packages are ignored,
 * because a Python library may have the same name as an engine, as "inflect" does.
 */
static bool mentions_engine(const json_t *image, const char *name)
{
	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps")) {
			const json_t *word = step_word(step, text("*%s*", name));

			if (word && !step_runs_installer(step) &&
			    !in_globs("python*", step_program(step)) &&
			    !in_globs("python*-*", j_str(word, "value")))
				return true;
		}
	return false;
}

/*
 * Identifies the engine. The result is certain if it comes from --engine, the service, or the
 * engine's name in the file. The name of a program or of a build option is only a hint, because
 * several engines may share one program.
 */
static void find_engine(json_t *image, const struct build_file *file, const json_t *profiles)
{
	const json_t *engine = file->intent->profile;

	if (!engine && file->unit && !streq(file->unit->engine, "generic"))
		engine = file->unit->profile;
	J_FOREACH(profile, profiles)
		if (!engine && j_get(profile, "entrypoint") &&
		    mentions_engine(image, j_str(profile, "name")))
			engine = profile;
	j_set_bool(image, "engine_is_sure", engine);
	J_FOREACH(profile, profiles) {
		const char *program = path_name(j_str(profile, "entrypoint"));
		const char *option = j_str(profile, "build.switches.vulkan");

		/* An interpreter does not identify an engine. */
		if (!engine && program && !startswith(program, "python") &&
		    (image_word(image, text("*%s*", program)) ||
		     (option && !startswith(option, GGML_PREFIX) &&
		      image_word(image, text("*%s*", option)))))
			engine = profile;
	}
	j_set(image, "engine", (json_t *)engine);
}

/*
 * Returns the backend that the Containerfile is written for, or NULL. If `device` is not NULL, only
 * backends that suit it are considered.
 */
static const char *own_backend(const json_t *image, const json_t *contents, const json_t *device,
			       const char **ret_why)
{
	J_FOREACH(entry, j_get(image, "switches")) {
		const char *name = j_str(entry, "backend");

		if (j_true(entry, "meant") &&
		    (!device || backend_suits(backend_by_name(name), device))) {
			*ret_why =
				text("%s on line %s", j_str(entry, "name"), j_show(entry, "line"));
			return name;
		}
	}
	*ret_why = "its base image";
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

/*
 * Returns a device that the backend can use, preferably from the vendor whose libraries the last
 * stage has. Returns NULL if there is none.
 */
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

/*
 * Takes the backend from --backend, the service, the Containerfile or the device, in that order.
 * Returns NULL if none of them determines it.
 */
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

static void set_target(json_t *image, const struct build_file *file, const char *backend,
		       const json_t *device, const char *why)
{
	json_auto_t *parts = json_array();

	j_set_str(image, "backend", backend);
	j_set(image, "device", (json_t *)device);
	if (device && !file->intent->device)
		j_add_str(parts, text("for %s", device_label(device)));
	if (!file->intent->backend && !j_true(image, "undecided"))
		j_add_str(parts, text("on %s, from %s", backend_by_name(backend)->title, why));
	if (json_array_size(parts) > 0)
		j_set_str(image, "inferred", text("assumed to be %s", j_join(parts, "; ")));
}

static void find_target(json_t *image, const struct build_file *file)
{
	const json_t *contents = j_get(image, "contents");
	const char *why = NULL, *own = own_backend(image, contents, NULL, &why);
	bool builds_engine = image_builds_engine(image);
	const struct binding *unit =
		file->unit && (builds_engine || file->unit->speech) ? file->unit : NULL;
	const json_t *units_device = unit ? binding_device(unit) : NULL;
	const json_t *stated = file->intent->device ?: units_device, *device = stated;
	const char *backend = find_backend(image, file, unit, device, &why);

	if (!builds_engine && (!backend || (!own && !file->named)))
		return;
	j_set_bool(image, "undecided", !backend);
	backend = either(backend, "cpu");
	if (!device || !backend_suits(backend_by_name(backend), device))
		device = likely_device(file->census, backend_by_name(backend), contents);
	j_set_bool(image, "device_is_sure", device == stated);
	set_target(image, file, backend, device, why);
}

/* Returns the GPU that a Python image is most likely meant for, or NULL for the CPU. */
static const json_t *python_device(const json_t *image, const struct build_file *file,
				   const char *built_for)
{
	const json_t *contents = j_get(image, "contents");
	const struct backend *meant = file->intent->backend ?: backend_by_name(built_for);
	const json_t *device = meant ? likely_device(file->census, meant, contents) : NULL;

	if (file->intent->device || (file->unit && !file->intent->backend))
		return file->intent->device ?: binding_device(file->unit);
	/* Unless the user named this file, a file for other hardware is just an unused variant. */
	if (device || file->intent->backend || streq(built_for, "cpu") || (meant && !file->named))
		return device;
	return likely_device(file->census, backend_by_name("cuda"), contents) ?:
		       likely_device(file->census, backend_by_name("hip"), contents);
}

static void find_python_target(json_t *image, const struct build_file *file)
{
	const struct package *package = stack_engine_package(file->stack, j_get(image, "engine"));
	const char *why, *base = own_backend(image, j_get(image, "contents"), NULL, &why);
	const char *built_for = package ? package_backend(package) : NULL;

	/*
	 * Unless the engine uses ONNX Runtime, a CPU-only PyTorch shows that the image is meant for
	 * the CPU.
	 */
	if (package != &file->stack->onnx && streq(file->stack->torch.flavor, "cpu"))
		built_for = "cpu";
	/* The CPU-only ONNX Runtime may have been installed over a GPU build by accident. */
	if (package == &file->stack->onnx && streq(package->flavor, "cpu") &&
	    json_array_size(file->stack->onnx_packages) > 1 &&
	    !streq(file->stack->torch.flavor, "cpu"))
		built_for = NULL;
	/*
	 * A CPU-only build is probably unintended if the base image is for a GPU, or if the build
	 * is merely PyPI's default.
	 */
	if (streq(built_for, "cpu") && !in_globs("*cpu*", path_name(file->path)) &&
	    (in_words("cuda hip", base) ||
	     (package == &file->stack->torch && !image_word(image, "*cpu*") &&
	      j_is(default_wheel(file->census, "torch", package->version), "flavor", "cpu"))))
		built_for = NULL;

	const json_t *device = python_device(image, file, built_for);
	const char *backend = file->unit || !backend_by_name(built_for) ? "cpu" : built_for;

	if (file->intent->backend)
		backend = file->intent->backend->name;
	else if (device)
		backend = is_nvidia(device)		? "cuda" :
			  j_is(device, "vendor", "amd") ? "hip" :
							  "cpu";
	j_set_bool(image, "python", true);
	set_target(image, file, backend, device,
		   streq(backend, built_for) ? "its packages" :
		   device		     ? "the device" :
					       "how it is run");
}

/*
 * If the file installs a Python framework and compiles nothing, identifies the engine from the
 * installed packages instead.
 */
static void reconsider_engine(json_t *image, const struct build_file *file)
{
	const json_t *engine = j_get(image, "engine");

	if (file->intent->profile || (file->unit && engine && engine == file->unit->profile) ||
	    j_get(image, "switches") || file->stack->ggml.name || !stack_has_python(file->stack))
		return;
	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps"))
			if (step_configures(step))
				return;
	engine = file->unit ? NULL : engine_of_recipe(either(file->path, ""), file->stack);
	j_set(image, "engine", (json_t *)engine);
	j_set_bool(image, "engine_is_sure", engine);
}

/* True if an image that is meant for a GPU has an install that could not be analyzed. */
static bool may_hide_framework(const json_t *image, const struct build_file *file)
{
	const char *why;

	return file->stack->unread.name &&
	       ((file->unit ? binding_device(file->unit) != NULL : file->named) ||
		file->intent->device ||
		in_words("cuda hip", own_backend(image, j_get(image, "contents"), NULL, &why)));
}

/*
 * Returns the name of the last stage that has the backend enabled, as a value for --target, or
 * NULL.
 */
static const char *other_target(const json_t *parsed, const json_t *names, const char *backend)
{
	bool has[CONTAINERFILE_STAGES_MAX] = { false };
	const char *target = NULL;

	J_FOREACH(stage, j_get(parsed, "stages")) {
		json_auto_t *alone = json_pack("[O]", stage);
		json_auto_t *options = options_read(parsed, alone, names);
		const json_t *own = options_switch(options, backend);
		int64_t parent = j_int(stage, "parent");
		bool on = parent >= 0 && has[parent];

		J_FOREACH(source, j_get(stage, "sources"))
			on |= has[j_int(source, "")];
		/* A stage's own build option overrides the inherited one. */
		has[J_INDEX(stage)] = own ? j_true(own, "on") || j_true(own, "unread") : on;
		if (has[J_INDEX(stage)] && j_get(stage, "name"))
			target = j_str(stage, "name");
	}
	return target;
}

json_t *image_describe(json_t *parsed, struct build_file *file)
{
	json_t *stages = image_stages(parsed, file->stage);
	json_auto_t *profiles = known_profiles(file->intent), *names = switch_names(profiles);
	json_t *image = json_pack("{sO}", "file", parsed);

	if (json_array_size(stages) == 0)
		return image;
	j_set(image, "stages", stages);
	j_set(image, "last", json_array_get(stages, json_array_size(stages) - 1));
	json_object_set_new(image, "contents", stage_contents(parsed, j_get(image, "last"), NULL));

	json_auto_t *options = options_read(parsed, j_get(image, "stages"), names);
	J_FOREACH(option, options)
		json_array_append(
			j_array(image, j_true(option, "targets") ? "targets" : "switches"), option);
	find_engine(image, file, profiles);

	struct stack stack = stack_of_recipe(
		j_get(image, "stages"), j_get(image, "contents.root"), file->requirements,
		&(struct site){ file->census, .profile = j_get(image, "engine") });

	file->stack = pool_copy(&stack, sizeof(stack));
	reconsider_engine(image, file);
	if (j_get(image, "engine.framework") ||
	    ((stack_has_python(&stack) || may_hide_framework(image, file)) &&
	     !j_get(image, "switches") && !j_get(image, "engine.entrypoint")))
		find_python_target(image, file);
	else
		find_target(image, file);
	j_set_str(image, "other_target", other_target(parsed, names, j_str(image, "backend")));
	return image;
}
