#include "rules/plan/build.h"

#include "lib/embedded.h"
#include "lib/number.h"
#include "rules/framework/replacement.h"
#include "rules/framework/wheels.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

static const struct toolkit {
	const char *backend;
	const char *bases; /* Globs for the base images that contain the toolkit. */
	const char *note;  /* Advice to print for any other base image. */
	const char *option;
} toolkits[] = {
	/*
	 * ggml links against libcuda.so.1, which is missing during the build. CDI mounts it at run
	 * time.
	 */
	{ "cuda", "*cuda*",
	  "The base image's CUDA packages may be in a non-free section; an nvidia/cuda base needs none.",
	  "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined" },
	{ "hip", "*rocm*",
	  "ggml needs ROCm 6.1 or later, with this GPU's target. If the base image's ROCm is older, use a ROCm base image." },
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
	FOREACH_ROW(toolkit, toolkits)
		if (plan_uses(plan, toolkit->backend))
			j_add_str(args, toolkit->option);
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
	/* CDI mounts NVIDIA's driver, but not the system libraries that the driver loads. */
	if (plan_uses(plan, "vulkan"))
		j_add_str(sets, device_vulkan_packages(plan->device));
	json_array_extend(sets, j_get(plan->profile, "build.needs"));
	return sets;
}

static void add_vulkan_notes(json_t *notes, const struct plan *plan, const char *base)
{
	const json_t *release = release_facts(base);
	const char *name = j_str(release, "name"), *arch = j_str(plan->device, "arch");
	const char *mesa = j_str(architecture_facts(arch), "mesa");

	if (!name)
		return;
	if (j_has(j_get(release, "unusable_packages"), "glslc"))
		j_add_str(notes,
			  text("%s has no glslc package; LunarG's vulkan-sdk has that program.",
			       name));
	if (version_below(j_str(release, "mesa"), mesa))
		j_add_str(notes, text("%s has Mesa %s, and %s needs %s or later.", name,
				      j_str(release, "mesa"), arch, mesa));
	if (loader_ignores_selection(j_str(release, "vulkan_loader")))
		j_add_str(
			notes,
			text("The Vulkan loader of %s ignores VK_LOADER_DRIVERS_SELECT, so it does not hide the software driver.",
			     name));
}

static const char *choose_base(const struct plan *plan)
{
	if (plan->request->base || !j_get(plan->profile, "build"))
		return either(plan->request->base, DEFAULT_BASE);
	return toolkit_base(plan->host.census, plan_backend(plan), plan->device);
}

const char *build_pip_arguments(const struct plan *plan)
{
	const char *framework = j_str(plan->profile, "framework");
	const struct site site = { plan->host.census, plan->device, plan->profile };
	const struct framework_build *build =
		framework ?
			build_for_site(&site, framework, NULL, cuda_of_base(plan->request->base)) :
			NULL;

	return build ? build_pip_words(build, pool_json(json_pack("{sn}", "torchaudio"))) : NULL;
}

json_t *build_make(const struct plan *plan)
{
	const char *base = choose_base(plan);
	const json_t *family = build_family(base);

	if (!family)
		return NULL;

	json_t *build = json_pack("{ss s[] s[] s[] s[]}", "install", j_str(family, "install"),
				  "cmake_args", "build_packages", "run_packages", "notes");
	j_set_str(build, "base", either(cuda_base_flavor(base, "devel"), base));
	j_set_str(build, "run_base", either(cuda_base_flavor(base, "runtime"), base));
	j_set_str(build, "pip_args", build_pip_arguments(plan));
	if (!j_get(plan->profile, "build")) {
		j_add_str(j_array(build, "notes"),
			  text("%s has nothing to build with CMake.", plan_engine(plan)));
		return build;
	}

	json_auto_t *sets = package_sets(plan, build);
	add_options(j_array(build, "cmake_args"), plan);
	if (!plan->request->base && !streq(base, DEFAULT_BASE))
		j_add_str(j_array(build, "notes"),
			  text("Build on %s: the %s packages of " DEFAULT_BASE
			       " do not suit this host.",
			       base, plan->backend->title));
	if (plan_uses(plan, "vulkan"))
		add_vulkan_notes(j_array(build, "notes"), plan, base);
	json_array_extend(j_array(build, "notes"), j_get(plan->profile, "build.notes"));
	J_FOREACH_STR(name, sets) {
		const json_t *set = j_get(j_get(family, "sets"), name);

		json_array_extend(j_array(build, "build_packages"), j_get(set, "build"));
		json_array_extend(j_array(build, "run_packages"), j_get(set, "run"));
	}
	return build;
}
