#include "rules/framework/libraries.h"

#include "lib/number.h"
#include "rules/framework/ctranslate2.h"
#include "rules/framework/wheels.h"

/*
 * Describes the effect of a missing library. `on_use` is true if the package loads the library on
 * first use instead of being linked to it.
 */
static const char *effect_of_lack(const struct package *package, bool on_use)
{
	if (is_ctranslate2(package))
		return "the first request on the GPU fails";
	return on_use ? "a model loads on the GPU, but its convolutions fail with NOT_IMPLEMENTED" :
			"it falls back to the CPU";
}

static struct assessment assess_probed(const struct package *package, const json_t *files)
{
	const json_t *missing = j_get(files, "missing"), *folders = j_get(files, "in_wheels");
	const char *title = package_title(package), *names = j_join(missing, ", ");
	bool on_use = true;

	if (json_array_size(missing) == 0)
		return NOTHING;
	if (json_array_size(folders) > 0)
		return VERDICT("warn",
			       text("%s finds %s only if the engine first imports PyTorch%s", title,
				    names,
				    is_ctranslate2(package) ? "" : " or calls preload_dlls()"),
			       .remedy = text("add %s to LD_LIBRARY_PATH", j_join(folders, ":")));
	J_FOREACH_STR(library, missing)
		on_use &= j_has(j_get(files, "on_use"), library);
	return VERDICT(
		"fail",
		text("%s needs %s, which the dynamic loader cannot find, so %s", title, names,
		     effect_of_lack(package, on_use)),
		.remedy = text(
			"install CUDA %s and cuDNN, as NVIDIA's cudnn-runtime images have them",
			package_cuda(package)));
}

struct assessment libraries_assess(const struct stack *stack, const struct site *site,
				   const struct package *package)
{
	const json_t *wheel = default_wheel(site->census, package->name, package->version);
	const char *cuda = package_cuda(package), *cudnn = j_str(wheel, "cudnn"),
		   *title = package_title(package);

	if ((package != &stack->onnx && !is_ctranslate2(package)) || !cuda ||
	    stack->evidence == FROM_NAME)
		return NOTHING;
	if (stack->seen)
		return assess_probed(package, stack_files(stack, package));

	bool has_cuda = leading_number(stack->cuda) == leading_number(cuda);
	const char *remedy = text("build on an nvidia/cuda:%s.*-cudnn*-runtime image", cuda);

	if (has_cuda && !stack->minimal_base && (!cudnn || streq(stack->cudnn, cudnn)))
		return NOTHING;
	if (!stack->libraries_known)
		return VERDICT("unknown", text("cannot determine whether %s finds CUDA %s%s", title,
					       cuda, cudnn ? text(" and cuDNN %s", cudnn) : ""));
	if (!has_cuda)
		return VERDICT("fail",
			       text("%s needs CUDA %s, and the image has %s, so %s", title, cuda,
				    either(stack->cuda, "none"), effect_of_lack(package, false)),
			       .remedy = remedy, .other_build = stack->cuda);
	if (stack->minimal_base)
		return VERDICT("fail",
			       text("%s needs cuBLAS, which NVIDIA's \"base\" images lack, so %s",
				    title, effect_of_lack(package, false)),
			       .remedy = remedy);
	return VERDICT("fail",
		       text("%s needs cuDNN %s, and the image has %s, so %s", title, cudnn,
			    either(stack->cudnn, "none"),
			    effect_of_lack(package, j_true(wheel, "cudnn_on_use"))),
		       .remedy = text("%s that has cuDNN %s", remedy, cudnn));
}
