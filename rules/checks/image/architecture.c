/* Checks whether a Containerfile's CUDA or HIP build compiles code that this GPU can run. */
#include "lib/number.h"
#include "rules/fixes/containerfile.h"
#include "rules/framework/wheels.h"
#include "rules/image/build-target.h"
#include "rules/image/toolkit.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

static const char *find_override(const struct build_file *file)
{
	return stack_variable(file->stack, &(struct site){ .binding = file->unit }, GFX_OVERRIDE);
}

static const char *effective_arch(const struct build_file *file, const json_t *device)
{
	return arch_with_override(j_str(device, "arch"), find_override(file));
}

/*
 * Returns a new option object with the engine's default GPU targets, if the Containerfile sets no
 * targets. Otherwise returns NULL.
 */
static json_t *default_targets(const json_t *image)
{
	const char *backend = j_str(image, "backend");
	const char *value =
		j_str(profile_backend(j_get(image, "engine"), backend), "default_targets");
	const json_t *option = image_switch(image, backend);

	if (!value || !j_true(option, "on") || !j_true(image, "engine_is_sure") ||
	    image_word(image, "*ARCHITECTURES*,*_TARGETS*,CUDAARCHS=*"))
		return NULL;
	return json_pack("{ss ss sI sb}", "name",
			 streq(backend, "cuda") ? "CMAKE_CUDA_ARCHITECTURES" : "GPU_TARGETS",
			 "value", value, "line", (json_int_t)j_int(option, "line"), "implied",
			 true);
}

static enum fit option_fit(const json_t *option, const char *arch)
{
	json_auto_t *targets = targets_split(j_str(option, "value"));

	return arch ? targets_fit(targets, arch) : FIT_UNKNOWN;
}

/*
 * The best-fitting pair of a target list in the Containerfile and a GPU that the image may be for.
 */
struct match {
	const json_t *option, *device;
	enum fit fit;
};

static void try_match(struct match *best, const struct build_file *file, const json_t *option,
		      const json_t *device)
{
	enum fit fit = option_fit(option, effective_arch(file, device));

	if (!best->option || fit > best->fit)
		*best = (struct match){ option, device, fit };
}

static void match_option(struct match *best, const struct build_file *file, const json_t *option)
{
	const struct backend *backend = backend_by_name(j_str(file->image, "backend"));

	try_match(best, file, option, j_get(file->image, "device"));
	J_FOREACH(device, census_devices(file->census))
		if (!j_true(file->image, "device_is_sure") && backend_suits(backend, device))
			try_match(best, file, option, device);
}

/*
 * A list of several targets may serve other hosts too, so --fix does not replace it automatically.
 */
static void fix_targets(json_t *finding, const struct build_file *file, const json_t *option,
			const char *arch)
{
	const char *target = either(startswith(arch, "sm_"), arch);
	bool single = !strpbrk(j_str(option, "value"), ";, ");

	automatic_if(j_is(file->image, "device.arch", arch) &&
			     (single || j_true(option, "implied")),
		     j_true(option, "implied") ?
			     fix_new_build_option(finding, file->image, j_str(option, "name"),
						  target, "among these options") :
			     fix_build_option(finding, option, target));
}

/* Returns the reason why this CUDA release cannot compile one of the option's targets, or NULL. */
static const char *unbuildable_target(const json_t *option, const char *release)
{
	json_auto_t *targets = targets_split(j_str(option, "value"));
	const char *obstacle = NULL;

	J_FOREACH_STR(target, targets)
		obstacle = either(
			obstacle,
			cuda_obstacle(release,
				      text("sm_%.*s", (int)strspn(target, "0123456789"), target)));
	return obstacle;
}

/*
 * True if GFX_OVERRIDE could make one of the targets run on this GPU. The audit cannot see whether
 * it is set when the container starts.
 */
static bool override_may_help(const struct build_file *file, const json_t *option, const char *arch)
{
	const char *family = j_str(architecture_facts(arch), "runs_as");

	return family && !file->unit && !find_override(file) &&
	       option_fit(option, family) == FIT_NATIVE;
}

static void judge_misfit(const struct build_file *file, struct findings *out, const json_t *option,
			 const char *arch)
{
	const char *message =
		text("%s is %s%s, so the engine has no code that runs on %s", j_str(option, "name"),
		     j_str(option, "value"), j_true(option, "implied") ? " by default" : "", arch);

	if (override_may_help(file, option, arch))
		fix_targets(warn(out, "%s, unless " GFX_OVERRIDE " presents the GPU as %s", message,
				 j_str(architecture_facts(arch), "runs_as")),
			    file, option, arch);
	else if (!j_is(out->device, "arch", arch))
		fix_targets(fail(out,
				 "%s, the architecture that " GFX_OVERRIDE " selects for this GPU",
				 message),
			    file, option, arch);
	else
		fix_targets(fail(out, "%s", message), file, option, arch);
}

static void judge_match(const struct build_file *file, struct findings *out,
			const struct match *match)
{
	const json_t *option = match->option;
	const char *name = j_str(option, "name"), *arch = effective_arch(file, match->device);
	const char *driver = j_str(file->census, "nvidia.cuda_version");
	int64_t unused;
	const char *release =
		j_is(option, "backend", "cuda") ? image_build_cuda(file->image, &unused) : NULL;
	const char *obstacle = unbuildable_target(option, release);

	/* Do not suggest the GPU's own architecture if this CUDA release cannot compile for it. */
	if (!obstacle && match->fit == FIT_NONE)
		obstacle = cuda_obstacle(release, arch);
	if (!arch)
		unknown(out, "the architecture of %s is unknown%s", device_label(match->device),
			device_asleep(match->device) ?
				", since it is asleep; use --wake to query it" :
				"");
	else if (j_is(option, "value", "native"))
		fix_targets(
			warn(out,
			     "%s is \"native\", but a container build has no GPU to detect the architecture from",
			     name),
			file, option, arch);
	else if (obstacle)
		fix(fail(out, "%s is %s, and %s", name, j_str(option, "value"), obstacle),
		    "rebuild", "build on %s, with -D%s=%s",
		    toolkit_base(file->census, "cuda", match->device), name,
		    startswith(arch, "sm_"));
	else if (match->fit == FIT_NONE)
		judge_misfit(file, out, option, arch);
	else if (match->fit == FIT_UNKNOWN)
		unknown(out, "%s is \"%s\", so it is unknown whether the build has code for %s",
			name, j_str(option, "value"), arch);
	else if (match->fit == FIT_PTX && version_below(driver, release))
		fix_targets(
			fail(out,
			     "%s has only PTX for %s, and a driver for CUDA %s cannot load PTX from CUDA %s",
			     name, arch, driver, release),
			file, option, arch);
	else if (match->fit == FIT_PTX)
		pass(out, "%s has PTX for %s, which the driver compiles at startup", name, arch);
	else
		pass(out, "%s has code for %s", name, arch);
}

static void judge_architecture(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image;
	json_auto_t *implied = default_targets(image);
	struct match best = { 0 };

	if (!j_get(image, "device"))
		return;
	J_FOREACH(option, j_get(image, "targets"))
		if (j_is(option, "backend", j_str(image, "backend")))
			match_option(&best, file, option);
	if (implied)
		match_option(&best, file, implied);
	if (!best.option)
		return;
	out->device = best.device;
	judge_match(file, at(out, best.option), &best);
}

const struct rule image_architecture_rules[] = {
	{ "image.architecture", &question_code, 0, { .build = judge_architecture } },
	{},
};
