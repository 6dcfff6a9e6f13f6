#include "rules/copy/cpu.h"

#include "lib/pattern.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

/* Options, environment variables and values that commonly select a GPU, even without a profile. */
#define GPU_SWITCHES "--cuda --use-cuda --gpu"
#define DEVICE_OPTIONS "--device -dev --backend"
#define DEVICE_VARIABLES "GGML_BACKEND LLAMA_ARG_DEVICE DEVICE"
#define GPU_NAMES "[Vv]ulkan*,CUDA*,cuda*,ROCm*,hip,HTP*,gpu"
#define GPU_IN_SCRIPT \
	"--(use-)?cuda|--gpu|(-dev|--device|--backend|BACKEND|DEVICE)[ =][\"']?([Vv]ulkan|CUDA|cuda|ROCm|hip|gpu)"

static const struct {
	const char *name, *value;
} hiding_variables[] = {
	{ "CUDA_VISIBLE_DEVICES", "-1" },
	{ "HIP_VISIBLE_DEVICES", "-1" },
	{ "GGML_VK_VISIBLE_DEVICES", "" },
};

/* Removes every occurrence of an option and its value. Returns true if there was one. */
static bool remove_option(json_t *words, const char *name, bool has_value)
{
	size_t before = json_array_size(words);

	for (size_t i = before; name && i-- > 0;) {
		bool separate = streq(j_at(words, i), name);

		if (separate && (has_value || in_globs("[0-9],[0-9][0-9]", j_at(words, i + 1))))
			json_array_remove(words, i + 1);
		if (separate || startswith(j_at(words, i), text("%s=", name)))
			json_array_remove(words, i);
	}
	return json_array_size(words) < before;
}

/* Replaces the arguments of the profile's other backends with the arguments of its CPU backend. */
static void replace_backend_arguments(json_t *words, const json_t *profile)
{
	bool removed = false;

	J_FOREACH(backend, j_get(profile, "backends"))
		J_FOREACH(group, j_get(backend, "args"))
			removed |= remove_option(words, j_at(group, 0), j_at(group, 1));
	remove_option(words, j_str(profile, "switch.argument"), false);
	J_FOREACH_STR(option, pool_json(j_split(GPU_SWITCHES, " ")))
		remove_option(words, option, false);
	J_FOREACH(group, removed ? j_get(profile_backend(profile, "cpu"), "args") : NULL)
		json_array_extend(words, group);
}

/*
 * Returns the device name to use in place of `gpu_name`. Unless the profile gives one, the case
 * follows `gpu_name`, because ggml capitalizes device names and other programs do not.
 */
static const char *cpu_name(const json_t *profile, const char *gpu_name)
{
	return either(j_str(profile_backend(profile, "cpu"), "device"),
		      in_globs("[A-Z]*", gpu_name) ? "CPU" : "cpu");
}

static void rename_device(json_t *words, const json_t *profile)
{
	const struct command_line line = command_line_guess(pool_json(json_deep_copy(words)));

	FOREACH_ITEM(argument, line.arguments)
		if (in_words(DEVICE_OPTIONS, argument->name) &&
		    in_globs(GPU_NAMES, argument->value))
			json_array_set_new(words, argument->last,
					   j_string(text("%s%s", argument->prefix,
							 cpu_name(profile, argument->value))));
}

/* Replaces GPU names in NAME=VALUE arguments, which is how env(1) takes environment variables. */
static void rename_in_assignments(json_t *words, const json_t *profile)
{
	J_FOREACH_STR(word, words) {
		const char *name = text("%.*s", (int)strcspn(word, "="), word);
		const char *value = startswith(word, text("%s=", name));

		if (in_words(DEVICE_VARIABLES, name) && in_globs(GPU_NAMES, value))
			json_array_set_new(words, J_INDEX(word),
					   j_string(text("%s=%s", name, cpu_name(profile, value))));
	}
}

static void set_variables(json_t *variables, const json_t *profile)
{
	const json_t *backend = profile_backend(profile, "cpu");
	const char *off = j_str(profile, "switch.off"), *name;
	json_t *value;

	json_object_foreach(variables, name, value)
		if (in_words(DEVICE_VARIABLES, name) && in_globs(GPU_NAMES, j_str(value, "")))
			json_string_set(value, cpu_name(profile, j_str(value, "")));
	json_object_foreach(j_get(backend, "env"), name, value)
		if (placeholders_fill(j_str(value, ""), backend))
			j_set_str(variables, name, placeholders_fill(j_str(value, ""), backend));
	if (off && j_get(profile, "switch.variable"))
		j_set_str(variables, j_str(profile, "switch.variable"),
			  text("%.*s", (int)strcspn(off, ","), off));
	FOREACH_ROW(variable, hiding_variables)
		j_set_str(variables, variable->name, variable->value);
}

void copy_move_to_cpu(const struct copy_site *site, json_t *words, json_t *variables)
{
	const json_t *profile = site->binding->profile;

	if (!site->on_cpu)
		return;
	replace_backend_arguments(words, profile);
	rename_device(words, profile);
	rename_in_assignments(words, profile);
	set_variables(variables, profile);
}

const char *copy_cannot_use_cpu(const struct binding *binding)
{
	const struct backend *backend = binding_backend(binding);

	if (binding->profile && !profile_backend(binding->profile, "cpu"))
		return text("%s does not run on the CPU", binding->engine);
	FOREACH_ITEM(word, binding->container->command)
		if (contains(word->value, " ") && pattern_occurs(GPU_IN_SCRIPT, word->value))
			return "its command chooses the GPU inside a shell script, which try does not rewrite";
	if (j_get(binding->profile, "companion"))
		return text("the second process of %s would stay on its GPU", binding->engine);
	if (backend && streq(backend->kind, "npu"))
		return "a model for an NPU does not run unchanged on the CPU";
	return NULL;
}
