#include "rules/plan/build.h"

#include "lib/embedded.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

static const struct toolkit {
	const char *backend;
	const char *bases; /* that have it already */
	const char *note;
} toolkits[] = {
	{ "cuda", "*cuda*",
	  "The base's own CUDA packages may be old or in a non-free section; an nvidia/cuda base needs none. Architecture 120 needs CUDA 12.8, 121 needs 12.9, and CUDA 13 drops all below 75." },
	{ "hip", "*rocm*",
	  "ggml needs ROCm 6.1 or later, with this GPU's target. Where the base's is older, use a base that has ROCm." },
	{ "hexagon", NULL,
	  "Put the Hexagon SDK in /opt/hexagon-sdk. The image needs libcdsprpc.so and the libggml-htp libraries." },
	{ "rknn", NULL,
	  "Put Rockchip's rknn_api.h and librknnrt.so 2.x in /opt/rknn. The image needs the library too." },
};

const json_t *build_family(const char *base)
{
	const char *name;
	json_t *family;

	json_object_foreach(embedded_json("rules/data/packages.json"), name, family)
		if (in_globs(j_str(family, "bases"), base))
			return family;
	return NULL;
}

static const json_t *backend_options(const struct plan *plan)
{
	return j_get(profile_backend(plan->profile, plan_backend(plan)), "cmake");
}

const char *build_option_left_out(const struct plan *plan)
{
	json_auto_t *values = placeholder_values(plan);

	J_FOREACH_STR(option, backend_options(plan))
		if (!placeholders_fill(option, values))
			return text("%.*s", (int)strcspn(option, "="), option);
	return NULL;
}

static void add_options(json_t *args, const struct plan *plan)
{
	json_auto_t *values = placeholder_values(plan);
	const char *backend;
	json_t *option;

	J_FOREACH_STR(word, j_get(plan->profile, "build.cmake"))
		j_add_str(args, placeholders_fill(word, values));
	json_object_foreach(j_get(plan->profile, "build.switches"), backend, option)
		j_add_str(args, text("-D%s=%s", j_str(option, ""),
				     plan_uses(plan, backend) ? "ON" : "OFF"));
	J_FOREACH_STR(word, backend_options(plan))
		j_add_str(args, placeholders_fill(word, values));
}

static json_t *package_sets(const struct plan *plan, json_t *build)
{
	json_t *sets = json_pack("[s]", "base");
	bool in_base = false;

	FOREACH_ROW(toolkit, toolkits)
		if (plan_uses(plan, toolkit->backend)) {
			in_base = in_globs(toolkit->bases, j_str(build, "base"));
			j_add_str(j_array(build, "notes"), in_base ? NULL : toolkit->note);
		}
	if (!in_base)
		j_add_str(sets, plan_backend(plan));
	/* CDI brings NVIDIA's driver, but not the libraries that it loads. */
	if (plan_uses(plan, "vulkan"))
		j_add_str(sets, device_vulkan_packages(plan->device));
	json_array_extend(sets, j_get(plan->profile, "build.needs"));
	return sets;
}

json_t *build_make(const struct plan *plan)
{
	const char *base = either(plan->request->base, DEFAULT_BASE);
	const json_t *family = build_family(base);

	if (!family)
		return NULL;

	json_t *build = json_pack("{ss ss s[] s[] s[] s[]}", "base", base, "install",
				  j_str(family, "install"), "cmake_args", "build_packages",
				  "run_packages", "notes");
	if (!j_get(plan->profile, "build")) {
		j_add_str(j_array(build, "notes"),
			  text("%s has nothing to build with CMake.", plan_engine(plan)));
		return build;
	}

	json_auto_t *sets = package_sets(plan, build);
	add_options(j_array(build, "cmake_args"), plan);
	json_array_extend(j_array(build, "notes"), j_get(plan->profile, "build.notes"));
	J_FOREACH_STR(name, sets) {
		const json_t *set = j_get(j_get(family, "sets"), name);

		json_array_extend(j_array(build, "build_packages"), j_get(set, "build"));
		json_array_extend(j_array(build, "run_packages"), j_get(set, "run"));
	}
	return build;
}
