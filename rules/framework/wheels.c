#include "rules/framework/wheels.h"

#include "lib/embedded.h"
#include "lib/number.h"
#include "rules/plan/profile.h"

#define USUAL_MACHINE "x86_64"

const json_t *framework_facts(const char *table)
{
	return j_get(embedded_json("rules/data/frameworks.json"), table);
}

bool row_suits_machine(const json_t *row, const json_t *census, const char *otherwise)
{
	const char *wanted = either(j_str(row, "machine"), otherwise);

	return !wanted || streq(wanted, either(j_str(census, "host.machine"), USUAL_MACHINE));
}

const json_t *image_row(const json_t *rows, const char *image, const json_t *census)
{
	J_FOREACH(row, rows)
		if (is_same_repository(image, j_str(row, "image")) &&
		    row_suits_machine(row, census, NULL) &&
		    in_globs(either(j_str(row, "tags"), image_tag(j_str(row, "image"))),
			     image_tag(image)))
			return row;
	return NULL;
}

const json_t *default_wheel(const json_t *census, const char *package, const char *version)
{
	J_FOREACH(row, framework_facts("default_flavors"))
		if (j_is(row, "package", package) &&
		    row_suits_machine(row, census, USUAL_MACHINE) &&
		    !version_below(version, j_str(row, "from")))
			return row;
	return NULL;
}

const char *onnx_flavor(const json_t *census, const struct package *package)
{
	return either(j_str(default_wheel(census, package->name, package->version), "flavor"),
		      j_str(json_object_get(framework_facts("onnx_packages"), package->name), ""));
}

/*
 * True if `version` is later than `last`. A two-part `last` such as "2.8" includes all of its patch
 * releases.
 */
static bool is_later(const char *version, const char *last)
{
	return version_at_least(version, last) && version_below(last, version) &&
	       !streq(cuda_release(version), last);
}

bool has_version(const json_t *row, const char *version)
{
	const char *first = j_str(row, "from");

	return leading_number(version) >= 0 && !is_later(version, j_str(row, "to")) &&
	       (!version_below(version, first) || streq(version, cuda_release(first)));
}

json_t *rows_of(const struct site *site, const char *package)
{
	const json_t *tables[] = { j_get(site->profile, "wheels"), framework_facts("wheels") };
	json_t *rows = json_array();

	FOREACH_ROW(table, tables)
		J_FOREACH(row, *table)
			if (j_is(row, "package", package) &&
			    row_suits_machine(row, site->census, USUAL_MACHINE))
				json_array_append(rows, row);
	return rows;
}

/*
 * Returns the row with the highest "to" version. If `flavor` is not NULL, only rows of that flavor
 * are considered.
 */
static const json_t *newest_row(const json_t *rows, const char *flavor)
{
	const json_t *newest = NULL;

	J_FOREACH(row, rows)
		if ((!flavor || j_is(row, "flavor", flavor)) &&
		    (!newest || version_below(j_str(newest, "to"), j_str(row, "to"))))
			newest = row;
	return newest;
}

/*
 * True if a version such as "1.23" covers patch releases whose targets differ from those of
 * `chosen`.
 */
static bool is_ambiguous(const json_t *rows, const json_t *chosen, const char *version)
{
	if (!streq(version, cuda_release(version)) ||
	    !version_below(version, j_str(chosen, "from")))
		return false;
	J_FOREACH(row, rows)
		if (j_is(row, "flavor", j_str(chosen, "flavor")) && has_version(row, version) &&
		    !j_is(row, "targets", j_str(chosen, "targets")))
			return true;
	return false;
}

const json_t *wheel_of(const struct site *site, const struct package *package)
{
	json_auto_t *rows = rows_of(site, package->name);

	if (!package->version)
		return package->flavor ? newest_row(rows, package->flavor) : NULL;
	J_FOREACH(row, rows)
		if (j_is(row, "flavor", package->flavor) && has_version(row, package->version))
			return is_ambiguous(rows, row, package->version) ? NULL : row;
	return NULL;
}

const char *newest_release(const struct site *site, const char *package)
{
	json_auto_t *rows = rows_of(site, package);

	return j_str(newest_row(rows, NULL), "to");
}

bool is_newer_than_tables(const struct package *package)
{
	return is_later(package->version, newest_release(&(struct site){ 0 }, package->name));
}

/*
 * True unless a Jetson is involved: machine code for a Jetson runs on no other GPU, and before CUDA
 * 13.2 a Jetson runs no machine code that was built for another GPU.
 */
static bool is_interchangeable(const char *target, const char *arch, const char *cuda)
{
	const json_t *jetsons = framework_facts("exact_only"), *gpu = j_find(jetsons, "arch", arch);

	return !j_find(jetsons, "arch", target) &&
	       (!gpu || version_at_least(cuda, j_str(gpu, "below_cuda")));
}

enum fit wheel_fit(const json_t *targets, const char *arch)
{
	return wheel_fit_with_cuda(targets, arch, NULL);
}

enum fit wheel_fit_with_cuda(const json_t *targets, const char *arch, const char *cuda)
{
	json_auto_t *as_for_cmake = json_array();

	if (!arch || json_array_size(targets) == 0)
		return FIT_UNKNOWN;
	J_FOREACH_STR(target, targets)
		if (startswith(target, "compute_"))
			j_add_str(as_for_cmake, text("%s-virtual", startswith(target, "compute_")));
		else if (!startswith(target, "sm_"))
			j_add_str(as_for_cmake, target);
		else if (streq(target, arch) || is_interchangeable(target, arch, cuda))
			j_add_str(as_for_cmake, text("%s-real", startswith(target, "sm_")));
	return json_array_size(as_for_cmake) > 0 ? targets_fit(as_for_cmake, arch) : FIT_NONE;
}

const char *driver_obstacle(const json_t *census, const char *cuda)
{
	const char *major = text("%lld", (long long)leading_number(cuda));
	const char *needed = j_str(j_find(framework_facts("drivers"), "cuda", major), "driver");
	const char *module = j_str(census, "nvidia.module_version"),
		   *level = j_str(census, "nvidia.cuda_version");

	if (needed && version_below(module, needed))
		return text("CUDA %s needs driver %s or later, and this host has %s", major, needed,
			    module);
	if (cuda && !module && version_below(level, major))
		return text("this host's driver supports only up to CUDA %s", level);
	return NULL;
}

const json_t *override_for(const json_t *targets, const char *arch)
{
	J_FOREACH(row, framework_facts("overrides"))
		if (in_globs(j_str(row, "arch"), arch) &&
		    wheel_fit(targets, arch_with_override(arch, j_str(row, "value"))) == FIT_NATIVE)
			return row;
	return NULL;
}

const char *arch_with_override(const char *arch, const char *override)
{
	json_auto_t *parts = j_split(startswith(arch, "gfx") ? override : NULL, ".");
	int64_t stepping = parse_number(j_at(parts, 2), 10);

	if (stepping < 0)
		return arch;
	return text("gfx%s%s%x", j_at(parts, 0), j_at(parts, 1), (unsigned)stepping);
}
