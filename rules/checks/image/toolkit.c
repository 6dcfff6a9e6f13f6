/* Checks that an image's Mesa, Vulkan loader and CUDA versions suit this GPU and its driver. */
#include "rules/image/toolkit.h"

#include "lib/number.h"
#include "rules/checks/image/containerfile.h"
#include "rules/fixes/containerfile.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define DRIVER_PACKAGES \
	"nvidia-driver,nvidia-driver-[0-9]*,nvidia-utils-*,libnvidia-compute-*,cuda-drivers*"
#define NEEDS_NVCC "nvcc,flash[-_]attn,flash[-_]attn[=<>]*"

static void judge_mesa(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *contents = j_get(image, "contents");
	const char *arch = j_str(image, "device.arch"), *base = j_str(contents, "base");
	const json_t *gpu = architecture_facts(arch), *release = release_facts(base);
	const char *needed = j_str(gpu, "mesa"), *has = j_str(release, "mesa");
	bool sure = version_below(has, j_str(gpu, "surely_absent_before"));

	if (!needed || !j_is(image, "backend", "vulkan"))
		return;
	out->device = j_get(image, "device");
	at(out, j_get(contents, "root"));
	if (version_at_least(has, needed))
		pass(out, "%s has Mesa %s%s, which supports %s", base, has,
		     j_true(release, "or_later") ? " or later" : "", arch);
	else if (!has || j_true(release, "or_later") || j_true(contents, "other_sources") ||
		 j_get(contents, "hidden"))
		settled_by_probe(
			unknown(out,
				"%s needs Mesa %s or later, and the image's version cannot be determined from the Containerfile",
				arch, needed),
			file);
	else
		fix(found(out, sure ? "fail" : "warn",
			  "%s has Mesa %s, which %s %s; the image needs %s or later, regardless of the host's Mesa",
			  j_str(release, "name"), has,
			  sure ? "does not support" : "probably does not support", arch, needed),
		    "rebuild", "build on " NEWER_BASES);
}

static void judge_loader(const struct build_file *file, struct findings *out)
{
	const json_t *contents = j_get(file->image, "contents");
	const json_t *release = release_facts(j_str(contents, "base"));
	const char *version = j_str(release, "vulkan_loader"), *unused;
	json_t *finding;

	if (!file->unit || !container_variable(file->unit->container, "VK_LOADER_DRIVERS_SELECT") ||
	    !loader_ignores_selection(version) ||
	    stage_has(contents, "vulkan-sdk", &unused) != ABSENT)
		return;

	const char *message = text(
		"%s has Vulkan loader %s, which ignores the service's VK_LOADER_DRIVERS_SELECT",
		j_str(release, "name"), version);
	at(out, j_get(contents, "root"));
	if (file->unit->exposed.n > 1)
		finding = warn(
			out,
			"%s, so the engine may select another GPU that is passed to the container",
			message);
	else
		finding = advise(out, "%s, so Mesa's software driver stays visible", message);
	fix(finding, "rebuild", "build on " NEWER_BASES);
}

/*
 * True if `release` has a later major version than the driver's CUDA. A driver runs every CUDA
 * release of its own major version, although it cannot load PTX from a newer release.
 */
static bool is_later_major(const char *release, const char *driver)
{
	return version_below(driver, release) && leading_number(driver) < leading_number(release);
}

static void fix_newer_cuda(json_t *finding, const char *release, const char *driver)
{
	fix(finding, "rebuild", "build on CUDA %s or older", driver);
	fix(finding, "root reboot",
	    "install a driver with CUDA %s (the reboot stops every service)", release);
}

static const json_t *first_target_option(const json_t *image)
{
	return j_find(j_get(image, "targets"), "backend", j_str(image, "backend"));
}

/*
 * `what` is "image" for the CUDA release at run time, and "build" for the release that compiles the
 * engine.
 */
static void judge_cuda_release(const struct build_file *file, struct findings *out,
			       const char *release, const char *what)
{
	const char *driver = j_str(file->census, "nvidia.cuda_version");
	const char *arch = j_is(file->image, "backend", "cuda") ? j_str(out->device, "arch") : NULL;
	const char *obstacle = cuda_obstacle(release, arch);
	bool dropped =
		version_at_least(release, j_str(architecture_facts(arch), "cuda_dropped_in"));
	bool runs = streq(what, "image");
	const char *newer =
		text("the %s has CUDA %s, but driver %s supports only up to %s", what, release,
		     j_show(file->census, "nvidia.module_version"), either(driver, ""));

	if (is_later_major(release, driver))
		fix_newer_cuda(found(out, runs ? "fail" : "warn", "%s", newer), release, driver);
	/*
	 * An older CUDA release may still produce PTX that runs. The rule image.architecture checks
	 * that if the file lists targets.
	 */
	else if (dropped || (obstacle && !first_target_option(file->image)))
		fix(found(out, dropped ? "fail" : "warn", "%s", obstacle), "rebuild", "build on %s",
		    toolkit_base(file->census, "cuda", out->device));
	else if (version_below(driver, release))
		fix_newer_cuda(
			warn(out,
			     "%s; it can run code that is compiled for this GPU's architecture, but not PTX",
			     newer),
			release, driver);
	else if (driver)
		pass(out, "the driver has CUDA %s, and this needs %s", driver, release);
	else
		unknown(out, "this needs CUDA %s, and the driver's CUDA version is unknown%s",
			release,
			device_asleep(out->device) ?
				", since the GPU is asleep; use --wake to query it" :
				"");
}

static void judge_cuda(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image;

	out->device = j_get(image, "device");
	/* PyTorch bundles its own CUDA, so the rule image.framework checks Python images. */
	if (!is_nvidia(out->device) || j_true(image, "python"))
		return;

	const char *runs = cuda_of_stage(j_get(image, "contents"), &out->line);
	if (runs)
		judge_cuda_release(file, out, runs, "image");

	const char *builds = image_build_cuda(image, &out->line);
	if (builds && !streq(builds, runs))
		judge_cuda_release(file, out, builds, "build");
	else if (!runs && j_is(image, "backend", "cuda"))
		settled_by_probe(
			unknown(at(out, j_get(image, "contents.root")),
				"the image's CUDA version cannot be determined from the Containerfile; the driver's is %s",
				j_show(file->census, "nvidia.cuda_version")),
			file);
}

static void judge_own_driver(const struct build_file *file, struct findings *out)
{
	const char *name;
	json_t *package;

	out->device = j_get(file->image, "device");
	json_object_foreach(j_get(file->image, "contents.packages"), name, package)
		if (is_nvidia(out->device) && in_globs(DRIVER_PACKAGES, name))
			fix(warn(at(out, package),
				 "%s puts NVIDIA driver libraries in the image, which fail unless they match the host's driver version exactly",
				 name),
			    "rebuild",
			    "remove that package; the container runtime mounts the host's driver libraries");
}

static void judge_compiler(const struct build_file *file, struct findings *out)
{
	const json_t *contents = j_get(file->image, "contents");
	const char *base = j_str(contents, "root.base"), *devel = cuda_base_flavor(base, "devel"),
		   *unused;

	if (!devel || streq(devel, base) || !j_true(file->image, "python") ||
	    stage_has(contents, "cuda-nvcc*", &unused) == PRESENT ||
	    stage_has(contents, "cuda-toolkit*", &unused) == PRESENT)
		return;
	J_FOREACH(step, j_get(contents, "others")) {
		const json_t *word = step_program(step) ? step_word(step, NEEDS_NVCC) : NULL;

		if (word) {
			automatic(fix_base(warn(at(out, word),
						"%s needs CUDA's compiler, which this base lacks",
						j_str(word, "value")),
					   file, j_get(contents, "root"), devel));
			return;
		}
	}
}

/*
 * Checks a base image that was given with --base. Otherwise the planner picks a suitable base, or
 * the user supplies an image whose base is unknown.
 */
static void judge_planned_base(const struct plan *plan, struct findings *out)
{
	const char *base = plan->request->base, *arch = j_str(plan->device, "arch");
	const char *driver = j_str(plan->host.census, "nvidia.cuda_version");
	const json_t *facts = contains(base, "cuda") ? NULL : release_facts(base);
	const char *release = either(cuda_of_base(base), j_str(facts, "cuda"));
	const char *obstacle = cuda_obstacle(release, arch);

	if (!release || !plan_uses(plan, "cuda") || !j_get(plan->profile, "build"))
		return;
	if (!obstacle && is_later_major(release, driver))
		obstacle = text("CUDA %s does not run on a driver that supports only up to %s",
				release, driver);
	if (!obstacle && j_has(j_get(facts, "unusable_packages"), "libcudart12"))
		obstacle = text("its packages are for CUDA %s, but CUDA 12 is needed", release);
	if (obstacle)
		fix(fail(out, "the base image %s is unsuitable: %s", base, obstacle), "",
		    "pass --base %s", toolkit_base(plan->host.census, "cuda", plan->device));
}

const struct rule image_toolkit_rules[] = {
	{ "image.mesa", &question_code, 0, { .build = judge_mesa } },
	{ "image.vulkan-loader", &question_code, 0, { .build = judge_loader } },
	{ "image.cuda",
	  &question_code,
	  RULE_PLAN | RULE_PROPOSAL,
	  { .plan = judge_planned_base, .build = judge_cuda } },
	{ "image.nvidia-driver", &question_code, 0, { .build = judge_own_driver } },
	{ "image.nvcc", &question_code, 0, { .build = judge_compiler } },
	{},
};
