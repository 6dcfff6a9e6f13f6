#include "rules/container/engine-detection.h"

#include "lib/census/hardware.h"
#include "lib/embedded.h"
#include "rules/container/exposure.h"
#include "rules/container/known-server.h"
#include "rules/framework/stack.h"
#include "rules/plan/plan.h"
#include "rules/plan/profile.h"
#include "rules/recipe/engine.h"

/* Globs that recognize a backend in an engine's device name and in an image name. */
static const struct {
	const char *backend, *devices, *images;
} spellings[] = {
	{ "vulkan", "[Vv]ulkan*", "*vulkan*" },
	{ "cuda", "CUDA*,cuda*", "*cuda*,*-cu1[0-9][0-9]*" },
	{ "hip", "ROCm*,hip", "*rocm*" },
	{ "hexagon", "HTP*", NULL },
	{ "cpu", "CPU,cpu", NULL },
};

/* Returns the row of tasks.json that the names of a container without a profile match, or NULL. */
static const json_t *guess_task(const struct container *container)
{
	json_auto_t *words = json_array();

	if (!streq(container->name, DEFAULT_UNIT) || container->service ||
	    container->instance.value)
		j_add_str(words, container->name);
	j_add_str(words, container->description);
	j_add_str(words, setting_text(&container->image));
	j_add_str(words, container->entrypoint.written);
	FOREACH_ITEM(word, container->command)
		j_add_str(words, word->written);

	const char *all = lower_case(j_join(words, " "));
	J_FOREACH(row, j_get(embedded_json("rules/data/tasks.json"), "rows"))
		if (in_globs(j_str(row, "images"), path_name(container->image.value)) ||
		    in_globs(j_str(row, "words"), all))
			return row;
	return NULL;
}

/* Recognizes an engine that has no known image by its container's name, image or command line. */
static const json_t *profile_of_names(const struct container *container)
{
	const char *image = path_name(container->image.value);

	if (image)
		image = text("%.*s:%s", (int)strcspn(image, ":@"), image, image_tag(image));
	return profile_recognized_by(container_command_text(container)) ?:
		       profile_recognized_by(image)			?:
		       profile_recognized_by(container->instance.value);
}

static void find_engine(struct binding *binding, const struct intent *intent)
{
	const struct container *container = binding->container;
	/* A gate says "generic" for any profile that is not built in, so the label comes first. */
	const char *stated = either(container->engine_label.value,
				    container->gate ? container->gate->engine : NULL);

	if (intent->profile)
		binding->profile = intent->profile;
	else if (stated)
		binding->profile = profile_built_in(stated);
	else
		binding->profile = profile_of_module(command_option(container, "-m")->value) ?:
					   profile_of_image(container->image.value)	     ?:
					   profile_of_names(container)			     ?:
					   engine_of_build(container, binding->host->census);
	binding->engine = either(j_str(binding->profile, "name"), stated);

	bool declared = intent->profile || stated || container->gate;
	bool is_engine = binding->profile || declared;

	binding->server = is_engine ? NULL : known_server_find(container);

	const json_t *guess = is_engine ? NULL : binding->server ?: guess_task(container);

	binding->task = is_engine ? profile_task(binding->profile) : j_str(guess, "task");
	binding->speech = declared || streq(binding->task, "tts");
	/* Without a container, a server sees every GPU, and nothing has to be passed to it. */
	binding->expects_gpu = j_true(guess, "expects_gpu") && container->runtime->containers;
}

/* Sets the backend unless earlier evidence already did. Returns true if this call set it. */
static bool set_backend(struct binding *binding, const char *name, struct reason reason)
{
	if (binding->backend || !backend_by_name(name))
		return false;
	binding->backend = backend_by_name(name);
	binding->backend_reason = reason;
	return true;
}

static void backend_from_device_name(struct binding *binding, const char *name,
				     struct reason reason)
{
	FOREACH_ROW(spelling, spellings)
		if (in_globs(spelling->devices, name) &&
		    set_backend(binding, spelling->backend, reason))
			binding->engine_device = name;
}

static void backend_from_command(struct binding *binding)
{
	const struct command_line line = command_arguments(binding->container);

	FOREACH_ITEM(argument, line.arguments) {
		const struct setting *option = binding->container->command.items[argument->first],
				     *word = binding->container->command.items[argument->last];
		const char *s = setting_text(word);

		if (argument->has_value && in_words("--device -dev --backend", argument->name))
			backend_from_device_name(
				binding, argument->value,
				(struct reason){ option == word ? s :
								  text("%s %s", option->written, s),
						 &option->origin });
		else if (startswith(s, "GGML_BACKEND=")) /* as an argument of env(1) */
			backend_from_device_name(binding, startswith(s, "GGML_BACKEND="),
						 (struct reason){ s, &word->origin });
		else if (streq(s, "--use-cuda") || j_is(binding->profile, "switch.argument", s))
			set_backend(binding, "cuda", (struct reason){ s, &word->origin });
	}
}

const struct variable *engine_switched_off(const struct container *container, const json_t *profile)
{
	const char *name = j_str(profile, "switch.variable");
	const struct variable *variable = name ? container_variable(container, name) : NULL;

	return variable && in_globs(j_str(profile, "switch.off"), variable->value) ? variable :
										     NULL;
}

static void backend_from_variables(struct binding *binding)
{
	static const char *const names[] = { "GGML_BACKEND", "LLAMA_ARG_DEVICE" };
	const struct variable *filter = vulkan_driver_filter(binding->container);
	const struct variable *off = engine_switched_off(binding->container, binding->profile);

	if (off && !maps_accelerator(binding))
		set_backend(binding, "cpu", (struct reason){ variable_text(off), &off->origin });
	FOREACH_ROW(name, names) {
		const struct variable *variable = container_variable(binding->container, *name);

		if (variable)
			backend_from_device_name(
				binding, variable->value,
				(struct reason){ variable_text(variable), &variable->origin });
	}
	if (filter)
		set_backend(binding, "vulkan",
			    (struct reason){ variable_text(filter), &filter->origin });
}

static const char *backend_in_name(const char *image)
{
	FOREACH_ROW(spelling, spellings)
		if (in_globs(spelling->images, path_name(image)) ||
		    in_globs(spelling->images, path_name(path_parent(image))))
			return spelling->backend;
	return NULL;
}

/* True if the container gets at least one GPU, but none that the backend can use. */
static bool passes_only_other_gpus(const struct binding *binding, const struct backend *backend)
{
	bool any = false;

	FOREACH_ITEM(exposed, binding->exposed) {
		if (backend && backend_suits(backend, exposed->device))
			return false;
		any |= j_is(exposed->device, "kind", "gpu");
	}
	return any;
}

/*
 * Infers the backend from the image name. If the container is given an accelerator that the image
 * cannot use, the backend is left unset: the user expects that device to be used, and the rules
 * must report the mismatch.
 */
static void backend_from_image(struct binding *binding)
{
	const struct setting *image = &binding->container->image;
	const char *name = either(setting_text(image), "");
	struct reason reason = { "the image's name", &image->origin };
	struct stack stack = stack_of_name(name, binding->profile, binding->host->census);
	const struct package *package = stack_engine_package(&stack, binding->profile);
	const char *backend = package ? package_backend(package) : backend_in_name(name);

	if (profile_image_is_cpu_only(binding->profile, name))
		backend = "cpu";
	if (streq(backend, "cpu") ?
		    maps_accelerator(binding) :
		    package && passes_only_other_gpus(binding, backend_by_name(backend)))
		return;
	/* Some engines publish one image for the CPU and a GPU alike. */
	if (!maps_accelerator(binding) &&
	    streq(name, profile_setting(binding->profile, "cpu", "image")))
		backend = "cpu";
	set_backend(binding, backend, reason);
}

void engine_identify(struct binding *binding, const struct intent *intent)
{
	const struct container *container = binding->container;

	find_engine(binding, intent);
	binding->backend = intent->backend;
	if (container->gate)
		set_backend(binding, container->gate->backend,
			    (struct reason){ "its ExecStartPre= check", &container->gate_origin });
	backend_from_command(binding);
	set_backend(binding, known_server_backend(container, binding->server),
		    (struct reason){ "its command line", &container->image.origin });
	backend_from_variables(binding);
	backend_from_image(binding);
	set_backend(binding, j_str(binding->server, "backend"),
		    (struct reason){ "the server's default", &container->image.origin });
}

const struct variable *vulkan_driver_filter(const struct container *container)
{
	static const char *const names[] = { "VK_LOADER_DRIVERS_SELECT", "VK_DRIVER_FILES",
					     "VK_ICD_FILENAMES" };

	FOREACH_ROW(name, names) {
		const struct variable *variable = container_variable(container, *name);

		if (variable && contains(variable->value, "_icd"))
			return variable;
	}
	return NULL;
}

bool vulkan_filter_allows(const struct variable *filter, const json_t *device)
{
	json_auto_t *names = j_split(filter->value, ",:");

	J_FOREACH_STR(name, names) {
		const char *file = path_name(name);
		const struct manifest *manifest = manifest_by_file(file + strspn(file, "*"));

		if (manifest ? in_words(manifest->drivers, j_str(device, "driver")) :
			       !contains(file, "lvp_icd"))
			return true;
	}
	return false;
}
