#include "rules/framework/stack.h"

#include "lib/formats/shell/script.h"
#include "lib/number.h"
#include "rules/framework/ctranslate2.h"
#include "rules/framework/expiry.h"
#include "rules/framework/wheels.h"
#include "rules/image/stage.h"
#include "rules/image/toolkit.h"
#include "rules/plan/profile.h"

struct package package_parse(const char *holds)
{
	char *flavor = text("%s", holds), *version = strsep(&flavor, "+"),
	     *name = strsep(&version, "=");

	return (struct package){ name, version ? version + strspn(version, "=") : NULL, flavor };
}

const char *package_title(const struct package *package)
{
	const char *title = streq(package->name, "torch") ? "PyTorch" :
			    is_ctranslate2(package)	  ? "CTranslate2" :
							    package->name;

	if (package->version)
		title = text("%s %s", title, package->version);
	if (!package->flavor || streq(package->flavor, "cpu") ||
	    startswith(package->name, "onnx") || is_ctranslate2(package))
		return title;
	return text("%s (%s)", title, package->flavor);
}

const char *package_backend(const struct package *package)
{
	if (startswith(package->flavor, "cu"))
		return "cuda";
	return startswith(package->flavor, "rocm") ? "hip" : package->flavor;
}

const char *package_cuda(const struct package *package)
{
	const char *digits =
		in_globs("cu[0-9][0-9]*", package->flavor) ? package->flavor + 2 : NULL;

	return digits && digits[2] ? text("%.2s.%s", digits, digits + 2) : digits;
}

/* Converts a release to a flavor: "12.8" gives "cu128", and "6.4.43482" gives "rocm6.4". */
static const char *flavor_of_release(const char *prefix, const char *release)
{
	json_auto_t *parts = j_split(release, ".-");

	return text("%s%s%s%s", prefix, either(j_at(parts, 0), ""), streq(prefix, "cu") ? "" : ".",
		    either(j_at(parts, 1), ""));
}

static void add_package(struct stack *stack, struct package package, const json_t *census)
{
	package.from_tag = true;
	j_set_str(stack->installed, package.name, package.version);
	if (streq(package.name, "torch")) {
		stack->torch = package;
	} else if (streq(package.name, "ggml")) {
		stack->ggml = package;
	} else if (startswith(package.name, "onnx")) {
		package.flavor = either(package.flavor, onnx_flavor(census, &package));
		stack->onnx = package;
		j_add_once(stack->onnx_packages, package.name);
	}
}

/* Reads the PyTorch, CUDA and cuDNN versions from a tag of pytorch/pytorch or nvidia/cuda. */
static void read_tag(struct stack *stack, const char *image)
{
	const char *name = image_short_name(image), *torch = startswith(name, "pytorch/pytorch:");
	const char *cudnn = strstr(name, "-cudnn");

	if (in_globs("[0-9]*-cuda[0-9]*", torch))
		stack->torch = (struct package){
			"torch", text("%.*s", (int)strcspn(torch, "-"), torch),
			flavor_of_release("cu", strstr(torch, "-cuda") + strlen("-cuda"))
		};
	stack->cuda = cuda_of_base(image);
	stack->minimal_base = stack->cuda && contains(name, "-base-");
	if (stack->cuda && cudnn)
		stack->cudnn = cudnn[strlen("-cudnn")] == '-' ?
				       "9" :
				       text("%.1s", cudnn + strlen("-cudnn"));
}

struct stack stack_of_name(const char *image, const json_t *profile, const json_t *census)
{
	struct stack stack = { FROM_NAME, "the image's name",
			       .onnx_packages = pool_json(json_array()),
			       .installed = pool_json(json_object()), .census = census };
	const json_t *owner = image_row(j_get(profile, "images"), image, census) ?
				      profile :
				      profile_of_image(image);
	const json_t *row = image_row(j_get(owner, "images"), image, census) ?:
				    image_row(framework_facts("bases"), image, census);
	json_auto_t *held = j_split(j_str(row, "holds"), " ");

	if (image)
		read_tag(&stack, image);
	J_FOREACH_STR(holds, held)
		add_package(&stack, package_parse(holds), census);
	stack.cuda = either(j_str(row, "cuda"), stack.cuda);
	stack.cuda_from_tag = j_get(row, "cuda");
	if (row && row_origin(row, owner))
		stack.source = text("the image's name, as of %s", row_origin(row, owner));
	stack.outdated = row ? row_expiry(row, owner, image, census) : NULL;
	return stack;
}

/* Converts an array of NAME=VALUE strings to a pooled object. */
static json_t *variables_by_name(const json_t *variables)
{
	json_t *env = pool_json(json_object());

	J_FOREACH_STR(variable, variables) {
		json_auto_t *word = json_pack("{so}", "value", j_string(variable));

		script_assign(env, word);
	}
	return env;
}

void stack_add_image(struct stack *stack, const json_t *image)
{
	json_t *env = variables_by_name(j_get(image, "variables"));
	const char *cuda = cuda_release(j_str(env, "CUDA_VERSION"));

	if (!cuda)
		return;
	if (stack->cuda_from_tag && !streq(cuda, cuda_release(stack->cuda)))
		stack->outdated = text(
			"the pulled image has CUDA %s, so it is not the image with CUDA %s that was recorded for this tag",
			cuda, stack->cuda);
	stack->source = text("the pulled image's environment variables and %s", stack->source);
	stack->env = env;
	stack->cuda = cuda;
	stack->cuda_from_tag = false;
}

static struct package torch_of_files(const json_t *torch)
{
	struct package package = package_parse(text("torch==%s", j_show(torch, "version")));

	package.targets = j_get(torch, "targets");
	package.flavor = j_get(torch, "xpu") ? "xpu" : "cpu";
	if (j_get(torch, "hip"))
		package.flavor = flavor_of_release("rocm", j_str(torch, "hip"));
	else if (j_get(torch, "cuda"))
		package.flavor = flavor_of_release("cu", j_str(torch, "cuda"));
	/*
	 * An empty list prevents a lookup in the tables. They describe only the official wheels,
	 * and this may be a third-party build.
	 */
	if (!package.targets)
		package.targets = pool_json(json_array());
	return package;
}

static struct package onnx_of_files(const json_t *onnx)
{
	struct package package = package_parse(text(
		"%s==%s", either(j_str(onnx, "package"), "ONNX Runtime"), j_show(onnx, "version")));

	if (streq(package.name, "sherpa-onnx"))
		package.flavor = startswith(package.flavor, "cuda") ? "cuda" :
				 streq(package.flavor, "rknn")	    ? "rknn" :
								      "cpu";
	else
		package.flavor =
			j_str(json_object_get(framework_facts("onnx_packages"), package.name), "");
	J_FOREACH_STR(library, j_get(onnx, "needs"))
		if (streq(package.flavor, "cuda") && startswith(library, "libcudart.so."))
			package.flavor = text("cu%lld", (long long)leading_number(startswith(
								library, "libcudart.so.")));
	package.targets = j_get(onnx, "targets");
	return package;
}

struct stack stack_of_probe(const json_t *observation, enum evidence evidence)
{
	const json_t *seen = j_get(observation, "python");
	struct stack stack = { evidence,
			       evidence == FROM_VENV ? "the venv's files" : "the image's files",
			       .onnx_packages = j_get(seen, "onnx.packages"),
			       .installed = pool_json(json_object()),
			       .env = variables_by_name(j_get(observation, "env")),
			       .seen = seen };

	J_FOREACH_STR(distribution, j_get(seen, "installed")) {
		struct package package = package_parse(distribution);

		j_set_str(stack.installed, package.name, package.version);
	}
	stack.cuda = cuda_release(j_str(stack.env, "CUDA_VERSION"));
	if (j_get(seen, "torch"))
		stack.torch = torch_of_files(j_get(seen, "torch"));
	if (j_get(seen, "onnx"))
		stack.onnx = onnx_of_files(j_get(seen, "onnx"));
	return stack;
}

bool stack_has_python(const struct stack *stack)
{
	return stack->torch.name || stack->onnx.name || stack_ctranslate2(stack);
}

static const struct package *torch_or_onnx(const struct stack *stack, const json_t *profile)
{
	const struct package *torch = &stack->torch, *onnx = &stack->onnx;

	if (j_is(profile, "framework", "torch") || !onnx->name)
		return torch->name && !j_is(profile, "framework", "onnxruntime") ? torch : NULL;
	if (j_is(profile, "framework", "onnxruntime") || !torch->name)
		return onnx;
	/*
	 * Both are installed. Choose ONNX Runtime only if it is a GPU build, and PyTorch is
	 * CPU-only or was installed only as a dependency.
	 */
	return !streq(onnx->flavor, "cpu") && (torch->implied || streq(torch->flavor, "cpu")) ?
		       onnx :
		       torch;
}

const struct package *stack_engine_package(const struct stack *stack, const json_t *profile)
{
	const struct package *package = torch_or_onnx(stack, profile);

	if (stack->ggml.name)
		return &stack->ggml;
	if (j_get(profile, "framework"))
		return j_is(profile, "framework", CTRANSLATE2) ? stack_ctranslate2(stack) : package;
	/*
	 * Prefer CTranslate2 to a CPU-only framework that no installed engine uses. faster-whisper
	 * installs a CPU-only ONNX Runtime just for voice activity detection.
	 */
	if (package && (!streq(package->flavor, "cpu") || has_engine_on(stack, "torch") ||
			has_engine_on(stack, "onnxruntime")))
		return package;
	return stack_ctranslate2(stack) ?: package;
}

const json_t *stack_files(const struct stack *stack, const struct package *package)
{
	if (is_ctranslate2(package))
		return j_get(stack->seen, "ctranslate2");
	return j_get(stack->seen, package == &stack->torch ? "torch" : "onnx");
}

const json_t *stack_kernel(const struct stack *stack, const struct package *package)
{
	if (is_ctranslate2(package))
		return j_get(stack->seen, "ctranslate2_kernel");
	return j_get(stack->seen, package == &stack->torch ? "torch_kernel" : "onnx_kernel");
}

const char *stack_variable(const struct stack *stack, const struct site *site, const char *name)
{
	const struct variable *own =
		site->binding ? container_variable(site->binding->container, name) : NULL;

	return own && !stack->seen ? own->value :
				     json_string_value(json_object_get(stack->env, name));
}
