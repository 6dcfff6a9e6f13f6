#include "rules/image/toolkit.h"

#include "lib/number.h"
#include "rules/image/stage.h"

#define CUDA_BASES "nvidia/cuda:"
#define DISTRIBUTION_CUDA "nvidia-cuda-toolkit,nvidia-cuda-dev,libcudart1*"
#define LOADER_WITH_SELECTION version_threshold("vulkan_loader_driver_select")

static const json_t *row_for(const char *table, const char *key, const char *value)
{
	J_FOREACH(row, image_facts(table))
		if (in_globs(j_str(row, key), value))
			return row;
	return NULL;
}

const json_t *release_facts(const char *base)
{
	return base ? row_for("releases", "bases", image_short_name(base)) : NULL;
}

const json_t *architecture_facts(const char *arch)
{
	return row_for("gpus", "arch", arch);
}

const char *cuda_obstacle(const char *release, const char *arch)
{
	const char *first = j_str(architecture_facts(arch), "cuda");
	const char *dropped = j_str(architecture_facts(arch), "cuda_dropped_in");

	if (version_below(release, first))
		return text("CUDA %s cannot build for %s, which needs %s or later", release, arch,
			    first);
	if (version_at_least(release, dropped))
		return text("CUDA %s cannot build for %s, which was dropped in %s", release, arch,
			    dropped);
	return NULL;
}

const char *toolkit_base(const json_t *census, const char *backend, const json_t *device)
{
	int64_t driver = leading_number(j_str(census, "nvidia.cuda_version"));

	J_FOREACH(row, j_get(image_facts("toolkit_bases"), backend)) {
		const char *release = j_str(row, "cuda");

		if (!cuda_obstacle(release, j_str(device, "arch")) &&
		    (driver <= 0 || leading_number(release) <= driver))
			return j_str(row, "base");
	}
	return DEFAULT_BASE;
}

const char *cuda_base_flavor(const char *base, const char *flavor)
{
	static const char *const flavors[] = { "-devel-", "-runtime-", "-base-" };

	/* A digest pins one flavor, so changing the tag would have no effect. */
	if (!cuda_of_base(base) || contains(base, "@"))
		return NULL;
	FOREACH_ROW(present, flavors) {
		const char *at = strstr(base, *present);

		if (at)
			return text("%.*s-%s-%s", (int)(at - base), base, flavor,
				    at + strlen(*present));
	}
	return NULL;
}

const char *cuda_release(const char *version)
{
	json_auto_t *parts = j_split(version, ".-");

	if (parse_number(j_at(parts, 0), 10) < 0 || parse_number(j_at(parts, 1), 10) < 0)
		return NULL;
	return text("%s.%s", j_at(parts, 0), j_at(parts, 1));
}

const char *cuda_of_base(const char *base)
{
	return base ? cuda_release(startswith(image_short_name(base), CUDA_BASES)) : NULL;
}

bool loader_ignores_selection(const char *version)
{
	return version_below(version, LOADER_WITH_SELECTION);
}

json_t *targets_split(const char *list)
{
	return j_split(list, ";, \"'\\");
}

/*
 * In CMake, "86" means machine code and PTX, "86-real" only machine code, and "86-virtual" only
 * PTX. Machine code runs on later GPUs of the same major version, and PTX on all later GPUs. An "a"
 * after the number limits both to that exact GPU, and an "f" to its major version.
 */
static enum fit cuda_fit(const char *target, int64_t gpu)
{
	int64_t built = leading_number(target);
	const char *suffix = target + strspn(target, "0123456789");
	bool same_major = built / 10 == gpu / 10;

	if (in_words("all all-major", target))
		return FIT_NATIVE;
	if (built < 0 || gpu < 0)
		return FIT_UNKNOWN;
	if (built > gpu || (*suffix == 'a' && built != gpu) || (*suffix == 'f' && !same_major))
		return FIT_NONE;
	if (same_major && !endswith(suffix, "-virtual"))
		return FIT_NATIVE;
	return endswith(suffix, "-real") ? FIT_NONE : FIT_PTX;
}

/* A target may have features after a colon, as gfx90a:xnack+ does. */
static enum fit hip_fit(const char *target, const char *arch)
{
	const char *name = text("%.*s", (int)strcspn(target, ":"), target);
	const char *members = j_str(json_object_get(image_facts("generic_targets"), name), "");

	if (streq(name, arch) || in_globs(members, arch))
		return FIT_NATIVE;
	if (members || (startswith(name, "gfx") && made_of(name, "")))
		return FIT_NONE;
	return FIT_UNKNOWN;
}

enum fit targets_fit(const json_t *targets, const char *arch)
{
	const char *capability = startswith(arch, "sm_");
	enum fit best = json_array_size(targets) > 0 ? FIT_NONE : FIT_UNKNOWN;

	J_FOREACH_STR(target, targets) {
		enum fit fit = capability ? cuda_fit(target, leading_number(capability)) :
					    hip_fit(target, arch);

		best = fit > best ? fit : best;
	}
	return best;
}

const char *cuda_of_stage(const json_t *contents, int64_t *ret_line)
{
	const char *name, *base = j_str(contents, "base");
	json_t *package;

	*ret_line = j_int(contents, "root.line");
	if (cuda_of_base(base))
		return cuda_of_base(base);
	json_object_foreach(j_get(contents, "packages"), name, package) {
		const char *release = NULL;

		if (in_globs("cuda-*[0-9]-[0-9]", name) && !startswith(name, "cuda-compat"))
			release = cuda_release(name + strcspn(name, "0123456789"));
		else if (in_globs(DISTRIBUTION_CUDA, name))
			release = j_str(release_facts(base), "cuda");
		if (release) {
			*ret_line = j_int(package, "line");
			return release;
		}
	}
	return NULL;
}
