/*
 * Checks that a Containerfile's stages install the packages that the backend needs, at build time
 * and at run time.
 */
#include "rules/checks/image/containerfile.h"
#include "rules/fixes/containerfile.h"
#include "rules/image/toolkit.h"
#include "rules/judge.h"
#include "rules/plan/build.h"
#include "rules/user-files.h"

/* Distribution packages that a stage must have. */
struct requirement {
	const json_t *contents;
	const char *sets;	 /* Package sets in packages.json, separated by spaces. */
	bool to_build;		 /* True if needed at build time, false if at run time. */
	const char *stage;	 /* The stage in a message, such as "the last stage". */
	const char *consequence; /* Effect of missing packages; follows a comma. */
	bool uncertain;		 /* True if the engine may work without the packages. */
	const json_t *built_in;	 /* Stage that needs the packages; NULL for the last stage. */
};

static const json_t *family_of(const json_t *contents)
{
	return j_get(contents, "family") ?: build_family(DEFAULT_BASE);
}

/*
 * Returns a new array of the required packages whose state is `presence`. Sets `ret_why` to the
 * reason that stage_has() gave for the last of them.
 */
static json_t *packages_that_are(const struct requirement *need, enum presence presence,
				 const char **ret_why)
{
	json_auto_t *sets = j_split(need->sets, " ");
	json_t *names = json_array();

	J_FOREACH_STR(name, sets) {
		const json_t *set = j_get(j_get(family_of(need->contents), "sets"), name);

		J_FOREACH_STR(package, j_get(set, need->to_build ? "build" : "run")) {
			const char *why = NULL;

			if (stage_has(need->contents, package, &why) != presence)
				continue;
			j_add_str(names, package);
			*ret_why = why;
		}
	}
	return names;
}

/*
 * Returns a different base image if installing the packages on the current one would not help, or
 * NULL.
 */
static const char *better_base(const struct build_file *file, const struct requirement *need,
			       const json_t *names)
{
	const char *base = j_str(need->contents, "root.base"),
		   *backend = j_str(file->image, "backend");
	const json_t *release = release_facts(base), *device = j_get(file->image, "device");
	bool cuda = need->to_build && streq(backend, "cuda");
	bool lacking = cuda && cuda_obstacle(j_str(release, "cuda"), j_str(device, "arch"));

	if (cuda && cuda_base_flavor(base, "devel"))
		return cuda_base_flavor(base, "devel");
	J_FOREACH_STR(name, names)
		lacking |= j_has(j_get(release, "unusable_packages"), name);
	return lacking ? toolkit_base(file->census, backend, device) : NULL;
}

/*
 * True if the stage certainly starts as root. A stage that is based on an earlier stage or on a
 * third-party image may have another USER.
 */
static bool starts_as_root(const struct requirement *need, const json_t *stage)
{
	return j_get(need->contents, "root") == stage && j_get(need->contents, "family") &&
	       is_plain_base(j_str(need->contents, "base"));
}

static bool removes_packages(const json_t *stage)
{
	J_FOREACH(step, j_get(stage, "steps"))
		if (in_globs("apt*,*dnf,yum", step_program(step)) &&
		    step_word(step, "purge,remove,erase"))
			return true;
	return false;
}

static void fix_packages(json_t *finding, const struct build_file *file,
			 const struct requirement *need, const json_t *names)
{
	const char *base = better_base(file, need, names);
	const json_t *stage = need->built_in ?: j_get(file->image, "last");

	j_set(evidence(finding), "packages", (json_t *)names);
	if (base)
		fix_base(finding, file, j_get(need->contents, "root"), base);
	else
		automatic_if(!need->uncertain && starts_as_root(need, stage) &&
				     !removes_packages(stage),
			     fix_instruction(finding, file,
					     text("RUN %s %s",
						  j_str(family_of(need->contents), "install"),
						  j_join(names, " ")),
					     j_int(stage, "line"),
					     text("in %s%s", need->stage,
						  need->to_build ? ", ahead of the build" : "")));
}

/*
 * Returns a new array of the packages that the stage installs from a distribution release whose
 * version of them is unusable.
 */
static json_t *find_unusable(const struct requirement *need, const json_t *present)
{
	const json_t *release = release_facts(j_str(need->contents, "base"));
	json_t *names = json_array();

	if (j_true(need->contents, "other_sources") || j_true(need->contents, "added_sources") ||
	    j_get(need->contents, "hidden"))
		return names;
	J_FOREACH_STR(name, present)
		if (j_has(j_get(release, "unusable_packages"), name) &&
		    json_object_get(j_get(need->contents, "packages"), name))
			j_add_str(names, name);
	return names;
}

static void judge_need(const struct build_file *file, struct findings *out,
		       const struct requirement *need)
{
	const char *recommender = NULL, *possible_source = NULL, *unused;
	json_auto_t *absent = packages_that_are(need, ABSENT, &unused);
	json_auto_t *hidden = packages_that_are(need, HIDDEN, &possible_source);
	json_auto_t *recommended = packages_that_are(need, RECOMMENDED, &recommender);
	json_auto_t *present = packages_that_are(need, PRESENT, &unused);
	json_auto_t *unusable = find_unusable(need, present);

	if (json_array_size(absent) > 0)
		fix_packages(found(out, need->uncertain ? "unknown" : "fail", "%s lacks %s, %s",
				   need->stage, j_join(absent, ", "), need->consequence),
			     file, need, absent);
	else if (json_array_size(unusable) > 0)
		fix_packages(warn(out, "%s has no %s that is new enough for ggml",
				  j_str(release_facts(j_str(need->contents, "base")), "name"),
				  j_join(unusable, ", ")),
			     file, need, unusable);
	else if (json_array_size(hidden) > 0)
		settled_by_probe(
			unknown(out,
				"%s does not install %s explicitly, and it is unknown whether %s provides it",
				need->stage, j_join(hidden, ", "), possible_source),
			file);
	else if (json_array_size(recommended) > 0)
		fix_packages(advise(out, "%s gets %s only because %s recommends it", need->stage,
				    j_join(recommended, ", "), recommender),
			     file, need, recommended);
	else if (json_array_size(present) > 0)
		pass(out, "%s has %s", need->stage, j_join(present, ", "));
}

static size_t count_absent(const struct build_file *file, const json_t *build)
{
	json_auto_t *contents = stage_contents(j_get(file->image, "file"), j_get(build, "stage"),
					       j_get(build, "step"));
	struct requirement need = { contents, j_str(file->image, "backend"), .to_build = true };
	const char *unused;
	json_auto_t *absent = packages_that_are(&need, ABSENT, &unused);

	return json_array_size(absent);
}

/*
 * Finds the step that really builds the engine. Several stages may inherit the same environment
 * variable and run pip, so this picks the stage that lacks the fewest build packages.
 */
static const json_t *find_build(const struct build_file *file, const json_t *option)
{
	const json_t *best = option;
	size_t fewest = SIZE_MAX;

	J_FOREACH(build, j_get(option, "builds")) {
		size_t n = count_absent(file, build);

		if (n < fewest) {
			best = build;
			fewest = n;
		}
	}
	return best;
}

static void judge_build_packages(const struct build_file *file, struct findings *out)
{
	const char *backend = j_str(file->image, "backend");
	const json_t *option = image_switch(file->image, backend);

	if (!option || j_true(option, "unread"))
		return;

	const json_t *build = find_build(file, option);
	json_auto_t *contents = stage_contents(j_get(file->image, "file"), j_get(build, "stage"),
					       j_get(build, "step"));

	judge_need(file, at(out, build == option ? option : j_get(build, "step")),
		   &(struct requirement){ contents, backend, .to_build = true,
					  .stage = "this stage", .built_in = j_get(build, "stage"),
					  .consequence = text("without which a %s build fails",
							      backend_by_name(backend)->title) });
}

static void judge_driver(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *device = j_get(image, "device");
	struct requirement need = {
		j_get(image, "contents"), text("vulkan %s", device_vulkan_packages(device)),
		.stage = "the last stage",
		.consequence = "so the engine finds no Vulkan driver and runs on the CPU"
	};

	if (!j_is(image, "backend", "vulkan"))
		return;
	if (is_nvidia(device))
		need.consequence = "so NVIDIA's Vulkan driver cannot load in it";
	out->device = device;
	judge_need(file, at(out, j_get(image, "last")), &need);
}

static void judge_espeak(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *engine = j_get(image, "engine");
	bool uncertain = !j_true(image, "engine_is_sure");

	if (!j_has(j_get(engine, "build.needs"), "espeak"))
		return;
	if (image_word(image, "*STATIC_ESPEAK=ON*,*STATIC_ESPEAK=1*,*STATIC_ESPEAK:BOOL=ON*")) {
		pass(out, "eSpeak is linked in");
		return;
	}
	judge_need(file, at(out, j_get(image, "last")),
		   &(struct requirement){
			   j_get(image, "contents"), "espeak", .stage = "the last stage",
			   .consequence = text(
				   "which %s loads when it first speaks%s", j_str(engine, "name"),
				   uncertain ? ", if that is the model to be served" : ""),
			   .uncertain = uncertain });
}

const struct rule image_package_rules[] = {
	{ "image.build-packages", &question_code, 0, { .build = judge_build_packages } },
	{ "image.vulkan-driver", &question_code, 0, { .build = judge_driver } },
	{ "image.espeak", &question_data, 0, { .build = judge_espeak } },
	{},
};
