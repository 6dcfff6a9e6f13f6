/* Checks that the engine is told to use its device, with settings that suit the device. */
#include "lib/number.h"
#include "rules/checks/container/advice.h"
#include "rules/container/engine-detection.h"
#include "rules/container/exposure.h"
#include "rules/container/local-image.h"
#include "rules/framework/wheels.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

#define NATIVE_BF16_SINCE 80

static void judge_switch(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;
	const struct container *container = binding->container;
	const char *argument = j_str(binding->profile, "switch.argument");
	const struct variable *off = engine_switched_off(container, binding->profile);
	const json_t *row = image_row(j_get(binding->profile, "images"), container->image.value,
				      binding->host->census);
	const char *label = device_label(target->device);

	if (!exposed_is_usable(target->exposed) || target->exposed->by->mapping->all_of_dev ||
	    profile_image_is_cpu_only(binding->profile, container->image.value))
		return;
	if (off)
		fix_changes(fail(at_origin(out, &off->origin),
				 "%s keeps %s on the CPU, though it is given %s",
				 variable_text(off), binding->engine, label),
			    binding, one_change(SETTING_VARIABLE, NULL, &off->origin),
			    ", or stop passing the GPU");
	if (!argument || j_true(row, "asks_for_device") || command_has_word(container, argument) ||
	    container_adds_option(container, binding->profile, argument))
		return;
	if (container->command.n == 0 &&
	    j_has(j_get(binding->surroundings.seen, "image.command"), argument))
		return;
	if (j_has(j_get(binding->surroundings.seen, "image.entrypoint"), argument) &&
	    !container->entrypoint.written)
		return;
	if (container->command.n == 0)
		unknown(out,
			"%s uses a GPU only with %s, and it is unknown whether the image's default command has that option",
			binding->engine, argument);
	else
		automatic(fix_change(
			fail(at_origin(out, &container->command.items[0]->origin),
			     "%s is given %s, but its command line does not tell it to use the device",
			     binding->engine, label),
			binding, SETTING_ARGUMENT, argument, NULL));
}

static void judge_dtype(const struct target *target, struct findings *out)
{
	const struct setting *given = command_option(target->binding->container, "--dtype");
	const char *dtype = in_words("auto", given->value) || !given->value ?
				    j_str(target->binding->profile, "dtype") :
				    given->value;
	const char *arch = j_str(target->device, "arch");
	int64_t capability = leading_number(startswith(arch, "sm_"));

	if (!in_words("bfloat16 bf16", dtype) || capability < 0 || capability >= NATIVE_BF16_SINCE)
		return;

	json_t *finding =
		fail(given->value ? at_origin(out, &given->origin) : out,
		     "the model is loaded as bfloat16, which needs sm_%d or later, but %s is %s",
		     NATIVE_BF16_SINCE, device_label(target->device), arch);

	/* Some models overflow in float16, so this fix is not applied automatically. */
	fix(finding, "", "load the model as float16, for example with --dtype float16");
}

static void judge_miopen(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;
	const struct container *container = binding->container;
	struct stack stack =
		stack_of_name(container->image.value, binding->profile, binding->host->census);

	if (!backend_is(target->backend, "hip") || !exposed_is_usable(target->exposed) ||
	    !binding->speech || !binding->host->runtime->containers ||
	    !(stack.torch.name || j_is(binding->profile, "framework", "torch")) ||
	    (stack.torch.flavor && !streq(package_backend(&stack.torch), "hip")) ||
	    container_variable(container, "MIOPEN_FIND_MODE") ||
	    j_get(image_row(j_get(binding->profile, "images"), container->image.value,
			    binding->host->census),
		  "env.MIOPEN_FIND_MODE"))
		return;
	FOREACH_ITEM(mount, container->mounts)
		if (in_globs("*miopen*,*/.cache,*/.cache/", mount->target))
			return;

	json_t *finding = warn(
		out,
		"MIOpen searches for kernels again for each new text length, and loses the results at each restart, which can make the GPU slower than the CPU");

	automatic(fix_variable(finding, binding, "MIOPEN_FIND_MODE", "2"));
	fix(finding, "", "keep ~/.cache/miopen and ~/.config/miopen in volumes");
}

const struct rule container_engine_rules[] = {
	{ "engine.device",
	  &question_device,
	  RULE_CONTAINER,
	  { .target = judge_switch },
	  .obsoletes = "unit.residency,log.device,log.fallback" },
	{ "engine.dtype", &question_code, 0, { .target = judge_dtype } },
	{ "engine.miopen", &question_speaks, RULE_CONTAINER, { .target = judge_miopen } },
	{},
};
