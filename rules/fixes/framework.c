#include "rules/fixes/framework.h"

#include "lib/formats/requirement.h"
#include "lib/number.h"
#include "lib/pattern.h"
#include "lib/quote.h"
#include "rules/container/exposure.h"
#include "rules/fixes/containerfile.h"
#include "rules/fixes/installs.h"
#include "rules/framework/bounds.h"
#include "rules/framework/wheels.h"
#include "rules/recipe/dependencies.h"

/*
 * Returns a copy of `build`, with is_default cleared if an environment variable or pip's
 * configuration changes the default package index. The fix then names the build's index explicitly.
 */
static const struct framework_build *for_environment(const struct framework_build *build,
						     const json_t *env,
						     const struct build_file *file)
{
	struct framework_build *copy = pool_copy(build, sizeof(*build));
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)env, name, value)
		copy->is_default &= !in_globs("PIP_*INDEX_URL,UV_*INDEX*,UV_TORCH_BACKEND", name);
	copy->is_default &= !(file && image_word(file->image, "global.*index-url"));
	return copy;
}

static const char *title_of(const struct framework_build *build, const struct site *site)
{
	return either(build->title, j_is(site->device, "kind", "npu") ? "the build for this NPU" :
									"the build for this GPU");
}

static const char *extension_remark(const struct framework_build *build, const json_t *installed)
{
	const char *extension =
		streq(build->name, "torch") ? torch_extension_among(installed) : NULL;

	return extension ? text(", and then install %s again for it", extension) : "";
}

/*
 * True if the Containerfile is meant for this host's device. One that builds for the CPU or for
 * another vendor may be meant for other hosts.
 */
static bool is_meant_for_device(const struct package *package, const struct build_file *file)
{
	const struct backend *built_for = backend_by_name(package_backend(package));
	const json_t *device = j_get(file->image, "device");

	return file->intent->wants_device ||
	       (built_for && built_for->kind && backend_suits(built_for, device)) ||
	       (file->unit && exposed_is_usable(exposed_find(file->unit, device)));
}

/*
 * Returns the Python version that the Containerfile installs, or else the one implied by the name
 * of its base image. Returns NULL if unknown.
 */
static const char *python_of(const struct build_file *file)
{
	const char *base = j_str(file->image, "contents.base");
	const json_t *installed = image_word(file->image, "python3.[0-9]*,python=3.*");

	if (installed)
		return pattern_capture("(3\\.[0-9]+)", j_str(installed, "value"));
	if (in_globs("*ubuntu20.04*,ubuntu:20.04*", base))
		return "3.8";
	return pattern_capture("^python:(3\\.[0-9]+)", base);
}

/*
 * Returns a concrete version for a build, such as "2.8.0" for "2.8.*", or NULL if it has no
 * version.
 */
static const char *release_of(const struct framework_build *build)
{
	return endswith(build->version, "*") ?
		       text("%.*s0", (int)strlen(build->version) - 1, build->version) :
		       build->version;
}

/*
 * Returns "PACKAGE requires REQUIREMENT" if an installed package needs a different version of the
 * framework, or else NULL. Packages that are replaced together with the framework, such as
 * torchaudio, are skipped.
 */
static const char *conflicting_requirement(const struct framework_build *build,
					   const json_t *installed)
{
	const char *name;
	json_t *version;

	json_object_foreach((json_t *)installed, name, version) {
		const json_t *row = dependencies_row(requirement_parse(
			j_str(version, "") ? text("%s==%s", name, j_str(version, "")) : name));
		const char *conflict = NULL;

		/*
		 * A package may have one requirement for each range of Python versions. Use the
		 * first, which is the usual one.
		 */
		J_FOREACH_STR(requirement, j_get(row, "requires"))
			if (!conflict && streq(requirement_name(requirement), build->name))
				conflict = requirement_without_marker(requirement);
		if (conflict && build->version && !build_requirement(build, name) &&
		    !requirement_allows(conflict, release_of(build)))
			return text("%s requires %s", name, conflict);
	}
	return NULL;
}

/*
 * Describes a known version constraint between packages that holds now but would be broken by
 * installing the build. Returns NULL if there is none.
 */
static const char *broken_bound(const struct framework_build *build, const json_t *installed)
{
	json_auto_t *after = json_copy((json_t *)installed);

	if (!after || bound_violated(installed))
		return NULL;
	j_set_str(after, build->name, release_of(build));
	if (streq(build->name, "torch") && json_object_get(after, "torchaudio"))
		j_set_str(after, "torchaudio", release_of(build));
	return bound_violated(after);
}

/* Returns text to append to the fix's summary about what else must change for the build, or "". */
static const char *other_changes(const struct framework_build *build, const struct build_file *file,
				 const struct recipe_installs *installs)
{
	const struct python_range pythons = pythons_of(build->name, build->version);

	if (version_below(python_of(file), pythons.oldest))
		return text(", and build on Python %s or later", pythons.oldest);
	if (version_below(pythons.newest, python_of(file)))
		return text(", and build on Python %s or earlier", pythons.newest);
	if (installs->syncs_at_start && !installs->pip)
		return ", and set UV_NO_SYNC=1, so that \"uv run\" does not undo it";
	if (streq(build->name, "torch") && installs->pins_cuda)
		return ", and remove the pins of triton and of NVIDIA's libraries";
	if (conflicting_requirement(build, file->stack->installed))
		return text(", although %s",
			    conflicting_requirement(build, file->stack->installed));
	if (broken_bound(build, file->stack->installed))
		return text("; but then %s", broken_bound(build, file->stack->installed));
	return extension_remark(build, installs->packages);
}

/*
 * Returns the installed packages, plus torchaudio and possibly torchvision. The base image, or a
 * package that depends on PyTorch, may have installed those without the Containerfile naming them.
 */
static const json_t *packages_to_replace(const struct recipe_installs *installs)
{
	json_t *packages = pool_json(json_copy(installs->packages));

	j_set_null(packages, "torchaudio");
	if (!json_object_get(installs->named, "torch"))
		j_set_null(packages, "torchvision");
	return packages;
}

static void fix_recipe(json_t *finding, const struct framework_build *build, const char *old,
		       const struct package *package, const struct build_file *file)
{
	const struct recipe_installs installs = installs_find(file);
	const char *remark = other_changes(build, file, &installs);
	/* pip overrides another package's requirement only in a separate "pip install". */
	bool in_place = streq(build->name, package->name) &&
			!conflicting_requirement(build, file->stack->installed);
	json_t *edits = in_place ? installs_rewrite(&installs, package, file, build) : NULL;
	const char *line = text("RUN %s", build_commands(build, old, packages_to_replace(&installs),
							 either(installs.pip, installs.likely_pip),
							 installs.options));
	json_t *way;

	if (edits)
		way = fix_edits(fix(finding, "rebuild", "change the install of %s to %s%s",
				    package->name, build_pip_words(build, installs.packages),
				    remark),
				(struct file_edits){ edits });
	else
		way = fix_instruction(finding, file, line,
				      installs.pip ? installs.last_line : UNKNOWN,
				      text("after the last install%s", remark));
	if (edits)
		j_set_str(way, "line", line);
	automatic_if(j_is(finding, "status", "fail") && !*remark &&
			     streq(build->name, package->name) &&
			     is_meant_for_device(package, file),
		     way);
}

static void fix_otherwise(json_t *finding, const struct framework_build *build)
{
	if (build->otherwise)
		fix(finding, "rebuild", "%s", build->otherwise);
}

/*
 * Returns the version that the replacement should keep if it can, or NULL. An unpinned package has
 * the last release in its index. The version of a CPU build of ONNX Runtime is no guide for the GPU
 * build.
 */
static const char *version_to_keep(const struct package *package, const struct site *site)
{
	if (package->floating ||
	    (startswith(package->name, "onnxruntime") && !streq(package->name, "onnxruntime-gpu")))
		return NULL;
	return either(package->version, j_str(wheel_of(site, package), "to"));
}

void fix_framework(json_t *finding, const struct stack *stack, const struct package *package,
		   const struct site *site, const struct build_file *file, bool vendors_only)
{
	bool onnx = package == &stack->onnx && !streq(package->name, "sherpa-onnx");
	const struct framework_build *build = build_for_site(
		site, onnx ? "onnxruntime" : package->name, version_to_keep(package, site),
		onnx && stack->libraries_known ? stack->cuda : NULL);
	const char *old = onnx ? j_join(stack->onnx_packages, " ") : package->name;

	if (!build || (vendors_only && !build->title))
		return;
	build = for_environment(build, stack->env, file);
	if (file)
		fix_recipe(finding, build, old, package, file);
	else if (stack->evidence == FROM_VENV)
		fix_command(fix(finding, "", "install %s in its place%s", title_of(build, site),
				extension_remark(build, stack->installed)),
			    "%s",
			    build_commands(
				    build, old, stack->installed,
				    text("%s -m pip", shell_quote(j_show(stack->seen, "program"))),
				    ""));
	else
		fix(finding, "rebuild", "build a new image FROM this one, with: RUN %s",
		    build_commands(build, old, stack->installed, "pip", ""));
	fix_otherwise(finding, build);
}

void fix_unseen_framework(json_t *finding, const char *framework, const struct site *site)
{
	const struct framework_build *build = build_for_site(site, framework, NULL, NULL);
	const char *old =
		streq(framework, "onnxruntime") ? "onnxruntime onnxruntime-gpu" : framework;

	if (!build)
		return;
	fix(finding, "rebuild", "install %s where the engine runs: %s", title_of(build, site),
	    build_commands(build, old, NULL, "pip", ""));
	fix_otherwise(finding, build);
}
