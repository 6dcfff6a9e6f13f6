#include "rules/framework/ctranslate2.h"

#include "rules/framework/wheels.h"

bool is_ctranslate2(const struct package *package)
{
	return package && streq(package->name, CTRANSLATE2);
}

bool has_engine_on(const struct stack *stack, const char *framework)
{
	J_FOREACH(row, framework_facts("runs_on")) {
		json_auto_t *names = j_split(j_str(row, "packages"), " ");

		J_FOREACH_STR(name, names)
			if (j_is(row, "framework", framework) &&
			    json_object_get(stack->installed, name))
				return true;
	}
	return false;
}

static const struct package *from_files(const json_t *files)
{
	const char *cuda = j_str(files, "cuda");

	return POOL_NEW(struct package, CTRANSLATE2, j_str(files, "version"),
			cuda ? text("cu%s", cuda) : j_str(files, "backend"),
			j_get(files, "targets") ?: pool_json(json_array()));
}

static const struct package *from_tables(const struct stack *stack)
{
	const char *version = json_string_value(json_object_get(stack->installed, CTRANSLATE2));
	struct package *package =
		POOL_NEW(struct package, CTRANSLATE2, version,
			 j_str(default_wheel(stack->census, CTRANSLATE2, version), "flavor"),
			 .floating = !version, .file = stack->onnx.file, .line = stack->onnx.line,
			 .from_tag = stack->evidence == FROM_NAME);

	/*
	 * The same wheel supports the CPU and NVIDIA GPUs, but can use a GPU only if the image has
	 * CUDA's libraries.
	 */
	if (package_cuda(package) && stack->libraries_known && !stack->cuda) {
		package->flavor = "cpu";
		package->lacks_cuda = true;
		package->floating = false;
	}
	return package;
}

const struct package *stack_ctranslate2(const struct stack *stack)
{
	if (stack->seen)
		return j_get(stack->seen, "ctranslate2") ?
			       from_files(j_get(stack->seen, "ctranslate2")) :
			       NULL;
	if (json_object_get(stack->installed, CTRANSLATE2) || has_engine_on(stack, CTRANSLATE2))
		return from_tables(stack);
	return NULL;
}
