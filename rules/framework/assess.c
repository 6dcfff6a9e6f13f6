#include "rules/framework/assess.h"

#include "lib/number.h"
#include "rules/container/gpu-request.h"
#include "rules/framework/compat.h"
#include "rules/framework/ctranslate2.h"
#include "rules/framework/libraries.h"
#include "rules/framework/wheels.h"

struct question {
	const struct stack *stack;
	const struct site *site;
	const struct package *package;
	const char *title, *label, *arch;
};

static const char *variable(const struct question *q, const char *name)
{
	return stack_variable(q->stack, q->site, name);
}

static bool hook_checks_requirements(const struct site *site)
{
	const struct binding *binding = site->binding;

	if (!binding)
		return false;
	FOREACH_ITEM(target, binding->targets)
		if (target->device == site->device && target->exposed && target->exposed->request)
			return request_goes_by_hook(binding->container, binding->host);
	return false;
}

static struct assessment assess_requirement(const struct question *q)
{
	const char *written = variable(q, "NVIDIA_REQUIRE_CUDA"),
		   *disabled = variable(q, "NVIDIA_DISABLE_REQUIRE");
	const char *wanted = written ? version_in_name(written, "cuda>=") : q->stack->cuda;
	const char *level = j_str(q->site->census, "nvidia.cuda_version");
	bool has_alternatives = !written || contains(written, " ");

	if (!is_nvidia(q->site->device) || !version_below(level, wanted) ||
	    in_words("1 true True TRUE t T", disabled) || !hook_checks_requirements(q->site))
		return NOTHING;

	bool sure = is_geforce(q->site->device) || !has_alternatives;
	return VERDICT(
		sure ? "fail" : "unknown",
		text("the image requires CUDA %s and the driver has %s, so NVIDIA's hook refuses to start the container%s",
		     wanted, level, sure ? "" : ", unless the image lists this driver's branch"),
		.remedy = text("upgrade the driver, or use an image on CUDA %s or older", level),
		.other_base = true);
}

static struct assessment assess_compat(const struct question *q)
{
	return compat_assess(q->stack, q->site);
}

static struct assessment assess_overwriting(const struct question *q)
{
	if (q->package != &q->stack->onnx || json_array_size(q->stack->onnx_packages) < 2)
		return NOTHING;
	return VERDICT("fail",
		       text("%s are both installed, and overwrite each other's files",
			    j_join(q->stack->onnx_packages, " and ")),
		       .other_build = true);
}

static struct assessment assess_vendor(const struct question *q)
{
	static const struct {
		const char *backend, *vendor, *title;
	} builds[] = { { "cuda", "nvidia", "NVIDIA's GPUs" },
		       { "hip", "amd", "AMD's GPUs" },
		       { "xpu", "intel", "Intel's GPUs" } };
	const char *backend = package_backend(q->package);

	if (!backend)
		return VERDICT("unknown",
			       text("cannot determine which hardware %s is built for", q->title));
	if (q->package->lacks_cuda)
		return VERDICT("fail",
			       text("%s needs CUDA's libraries to use %s, and the image has none",
				    q->title, q->label),
			       .remedy = "build on one of NVIDIA's cudnn-runtime images");
	if (streq(backend, "cpu"))
		return VERDICT(
			"fail",
			text("%s is a CPU-only build, so it does not use %s", q->title, q->label),
			.other_build = true);
	FOREACH_ROW(build, builds)
		if (streq(backend, build->backend) &&
		    !j_is(q->site->device, "vendor", build->vendor))
			return VERDICT("fail",
				       text("%s is for %s, and has no code for %s", q->title,
					    build->title, q->label),
				       .other_build = true);
	return NOTHING;
}

static struct assessment assess_driver(const struct question *q)
{
	const char *cuda = either(package_cuda(q->package),
				  q->package == &q->stack->ggml ? q->stack->cuda : NULL);
	const char *obstacle = driver_obstacle(q->site->census, cuda);
	bool may_have_compat = !is_geforce(q->site->device) &&
			       leading_number(q->stack->cuda) >= leading_number(cuda);

	if (!obstacle)
		return NOTHING;
	return VERDICT(
		may_have_compat ? "unknown" : "fail",
		text("%s is built with CUDA %s, but %s%s", q->title, cuda, obstacle,
		     may_have_compat ?
			     "; the base image's CUDA forward compatibility library may make it work" :
			     ""),
		.remedy = "upgrade the driver", .other_build = true);
}

static struct assessment assess_libraries(const struct question *q)
{
	return libraries_assess(q->stack, q->site, q->package);
}

static struct assessment assess_override(const struct question *q, const json_t *targets,
					 const char *value)
{
	const char *presented_as = arch_with_override(q->arch, value);
	const json_t *advised = override_for(targets, q->arch);
	bool needless = wheel_fit(targets, q->arch) == FIT_NATIVE;
	/* In a name such as gfx1030, all but the last two digits identify the instruction set. */
	bool related = strlen(presented_as) == strlen(q->arch) &&
		       strncmp(presented_as, q->arch, strlen(q->arch) - 2) == 0;
	const char *start =
		text(GFX_OVERRIDE "=%s presents %s as %s", value, q->arch, presented_as);
	const char *removal = needless ? "remove " GFX_OVERRIDE : NULL,
		   *better = needless ? NULL : j_str(advised, "value");

	if (!related)
		return VERDICT("fail", text("%s, which has a different instruction set", start),
			       .remedy = removal, .override = better, .other_build = !needless);
	if (wheel_fit(targets, presented_as) != FIT_NATIVE)
		return VERDICT("fail", text("%s, for which %s has no code", start, q->title),
			       .remedy = removal, .override = better, .other_build = !needless);
	if (needless)
		return VERDICT("warn",
			       text("%s, though %s has code for the GPU's real architecture", start,
				    q->title),
			       .remedy = removal);
	if (!j_is(advised, "value", value) || j_true(advised, "mixed"))
		return VERDICT("warn",
			       text("%s, which works on some systems and hangs on others", start),
			       .other_build = true);
	return VERDICT("pass", text("%s, for which %s has code", start, q->title));
}

static struct assessment assess_unlisted(const struct question *q)
{
	if (streq(q->package->flavor, "vulkan"))
		return VERDICT(
			"pass",
			"ggml is built for Vulkan, which needs no code for a particular GPU");
	if (!q->arch)
		return VERDICT("unknown", text("the architecture of %s is unknown", q->label));
	if (is_newer_than_tables(q->package))
		return VERDICT(
			"unknown",
			text("%s is newer than any release that tts-preflight knows", q->title));
	return VERDICT(
		"unknown",
		text("%s is built for this GPU vendor, but it is unknown whether it has code for %s",
		     q->title, q->arch));
}

static struct assessment assess_architecture(const struct question *q)
{
	const json_t *wheel = q->package->targets ? NULL : wheel_of(q->site, q->package);
	const json_t *targets =
		q->package->targets ?: pool_json(j_split(j_str(wheel, "targets"), " "));
	const char *override = variable(q, GFX_OVERRIDE);
	/*
	 * The flavor of an ONNX Runtime package gives only the major CUDA version, so prefer the
	 * full version from the wheel table or the probed files.
	 */
	const char *cuda =
		either(cuda_release(j_str(wheel ?: stack_files(q->stack, q->package), "cuda")),
		       package_cuda(q->package));
	enum fit fit = wheel_fit_with_cuda(targets, q->arch, cuda);

	if (fit == FIT_UNKNOWN || (fit == FIT_NONE && j_is(wheel, "perhaps", q->arch) && !override))
		return assess_unlisted(q);
	if (!streq(arch_with_override(q->arch, override), q->arch))
		return assess_override(q, targets, override);
	if (fit == FIT_NONE)
		return VERDICT(
			"fail",
			text("%s has code for %s, and none that runs on %s, the architecture of %s",
			     q->title, j_join(targets, " "), q->arch, q->label),
			.override = j_str(override_for(targets, q->arch), "value"),
			.other_build = true);
	if (fit == FIT_PTX && version_below(j_str(q->site->census, "nvidia.cuda_version"), cuda))
		return VERDICT(
			"fail",
			text("%s has only PTX for %s, which a driver older than CUDA %s cannot load",
			     q->title, q->arch, cuda),
			.remedy = "upgrade the driver", .other_build = true);
	return VERDICT("pass", text("%s has %s for %s", q->title, fit == FIT_PTX ? "PTX" : "code",
				    q->arch));
}

/*
 * Runs the checks that need no test kernel. Returns the first failure if there is one; otherwise an
 * earlier result takes precedence over the later package checks.
 */
static struct assessment assess_files(const struct question *q)
{
	static struct assessment (*const about_image[])(
		const struct question *) = { assess_requirement, assess_compat };
	static struct assessment (*const about_package[])(const struct question *) = {
		assess_overwriting, assess_vendor,	 assess_driver,
		assess_libraries,   assess_architecture,
	};
	struct assessment result = NOTHING;

	FOREACH_ROW(assess, about_image)
		if (!streq(result.status, "fail") && (*assess)(q).status)
			result = (*assess)(q);
	FOREACH_ROW(assess, about_package) {
		if (!q->package || streq(result.status, "fail"))
			break;

		struct assessment next = (*assess)(q);
		if (!result.status || streq(next.status, "fail")) {
			result = next;
			result.package = q->package;
		}
	}
	return result;
}

/*
 * Weakens the verdict if another package may be installed instead, or if the version is unpinned:
 * pip may then install a release that is newer than the tables.
 */
static struct assessment allow_for_doubt(const struct question *q, struct assessment a)
{
	const struct package *package = a.package;

	if (!package || streq(a.status, "unknown"))
		return a;
	if (package->doubt) {
		a.message = text("%s; but %s", a.message, package->doubt);
		a.status = "unknown";
	} else if (package->floating && (is_nvidia(q->site->device) || is_ctranslate2(package)) &&
		   !assess_overwriting(q).status) {
		a.message = text("the version of %s is not pinned; in the newest known release, %s",
				 package->name, a.message);
		a.status = streq(a.status, "fail") ? "warn" : "unknown";
		a.other_build = true;
	}
	return a;
}

/*
 * Combines the verdict with the result of the probe's test kernel. Only a kernel that ran proves
 * that the package works. If it did not run, the verdict from the files explains why.
 */
static struct assessment join_kernel(const struct question *q, struct assessment a)
{
	const json_t *kernel = stack_kernel(q->stack, q->package);

	/* CTranslate2's test kernel uses neither cuBLAS nor cuDNN, which every model needs. */
	if (is_ctranslate2(q->package) && in_words("fail warn", a.status) &&
	    assess_libraries(q).status)
		return a;
	if (j_true(kernel, "ran") && assess_overwriting(q).status)
		a.status = "warn";
	else if (j_true(kernel, "ran") && !streq(a.status, "warn"))
		a = VERDICT("pass", text("%s ran a kernel on %s", q->title, q->label), q->package);
	else if (j_false(kernel, "ran") && !in_words("fail warn", a.status))
		a = VERDICT(
			"fail",
			text("%s failed to run a test kernel on %s: %s", q->title, q->label,
			     j_show(kernel, "error")),
			q->package,
			variable(q, "CUDA_VISIBLE_DEVICES") ?
				"set CUDA_VISIBLE_DEVICES to this GPU, or unset it" :
				"fix the other reported problems; the error above comes from the framework itself");
	else if (j_false(kernel, "ran") && q->package == &q->stack->torch)
		a.status = "fail";
	else if (!kernel && streq(a.status, "pass"))
		a = VERDICT("unknown", text("%s, but no test kernel was run", a.message),
			    q->package);
	return a;
}

/* Changes the verdict to "unknown" if it rests on an outdated table row about the image's tag. */
static struct assessment allow_for_age(const struct stack *stack, struct assessment a)
{
	bool from_tag = a.package ? a.package->from_tag : stack->cuda_from_tag;

	if (a.status && stack->outdated && from_tag) {
		a.message = text("%s; but %s", a.message, stack->outdated);
		a.status = "unknown";
	}
	return a;
}

static struct assessment assess_package(const struct stack *stack, const struct site *site,
					const struct package *package)
{
	const struct question q = { stack,
				    site,
				    package,
				    package ? package_title(package) : NULL,
				    device_label(site->device),
				    j_str(site->device, "arch") };
	struct assessment result = allow_for_doubt(&q, assess_files(&q));

	if (stack->seen && package)
		result = join_kernel(&q, result);
	/* No package index offers alternative builds of CTranslate2. */
	if (package && is_ctranslate2(result.package) && result.other_build) {
		result.other_build = false;
		result.remedy = either(
			result.remedy,
			package->floating && is_nvidia(site->device) && package_cuda(package) ?
				"pin ctranslate2 to a release" :
				"install a CTranslate2 that is built for this GPU, or run it on the CPU");
	}
	return result;
}

/*
 * An unknown engine may use either CTranslate2 or the framework that is installed next to it. Turns
 * a pass into a warning if the other one fails.
 */
static struct assessment allow_for_second_framework(const struct stack *stack,
						    const struct site *site, struct assessment a)
{
	const struct package *other = !is_ctranslate2(a.package) ? stack_ctranslate2(stack) :
				      stack->torch.name		 ? &stack->torch :
								   NULL;

	if (!other || !streq(a.status, "pass") || j_get(site->profile, "framework"))
		return a;

	struct assessment second = assess_package(stack, site, other);
	if (!streq(second.status, "fail"))
		return a;
	return VERDICT("warn", text("%s; but %s", a.message, second.message), a.package,
		       either(second.remedy, "name the engine with --engine, if it is known"));
}

struct assessment stack_assess(const struct stack *stack, const struct site *site)
{
	struct assessment a =
		assess_package(stack, site, stack_engine_package(stack, site->profile));

	return allow_for_age(stack, allow_for_second_framework(stack, site, a));
}

/* Returns how well an image suits the site. Higher is better, and 0 means unusable. */
static int rank_image(const char *image, const struct site *site, const struct backend *backend,
		      const char **ret_override)
{
	struct stack stack = stack_of_name(image, site->profile, site->census);
	const struct package *package = stack_engine_package(&stack, site->profile);

	*ret_override = NULL;
	if (!package || (backend && !backend_is(backend, package_backend(package))))
		return 0;

	/* Ignore the age of the table row, which is still the best guide for choosing a tag. */
	struct assessment a = assess_package(&stack, site, package);
	if (a.override && streq(a.status, "fail") && !stack_variable(&stack, site, GFX_OVERRIDE)) {
		*ret_override = a.override;
		return 1;
	}
	/*
	 * Prefer an image whose CUDA is no newer than the driver's, because every container runtime
	 * accepts it.
	 */
	if (streq(a.status, "fail") || !a.status)
		return 0;
	return 2 + 2 * streq(a.status, "pass") +
	       !version_below(j_str(site->census, "nvidia.cuda_version"), stack.cuda);
}

const char *image_for_site(const struct site *site, const struct backend *backend,
			   const char **ret_override)
{
	const char *best = NULL, *override = NULL;
	int best_rank = 0;

	*ret_override = NULL;
	J_FOREACH(row, j_get(site->profile, "images")) {
		const char *image = j_str(row, "image");
		bool offered = contains(path_name(image), ":") &&
			       row_suits_machine(row, site->census, NULL);
		int rank = offered ? rank_image(image, site, backend, &override) : 0;

		if (rank > best_rank) {
			best = image;
			best_rank = rank;
			*ret_override = override;
		}
	}
	return best;
}
