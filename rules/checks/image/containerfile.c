/*
 * A Containerfile, observed as "containerfile" (see image-intent.h): will its image use the
 * device?
 */
#include "lib/number.h"
#include "rules/image/build-target.h"
#include "rules/judge.h"
#include "rules/plan/build.h"
#include "rules/plan/profile.h"
#include "rules/written.h"

#define NEWER_BASES "ubuntu:24.04 or debian:13"

static const struct backend *backend_of(const json_t *image)
{
	return backend_by_name(j_str(image, "backend"));
}

static void judge_syntax(const struct build_file *file, struct findings *out)
{
	const json_t *fault = j_get(file->image, "file.fault");

	if (fault)
		fix(fail(at(out, fault), "the build stops here: %s", j_str(fault, "message")), "",
		    "mend that; a command that goes on needs a backslash at the end of each line but its last");
}

/* The step that configures a CMake build, and whether anything could set an option unseen. */
static const json_t *find_configure(const json_t *image, const json_t **ret_hidden)
{
	const json_t *configure = NULL;

	*ret_hidden = NULL;
	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps")) {
			const json_t *first = json_array_get(j_get(step, "words"), 0);
			bool cmake = in_globs("cmake,*/cmake", j_str(first, "value")) &&
				     !step_word(step, "--build,--install,--version,-E");

			configure = cmake ? step : configure;
			if (step_is_opaque(step))
				*ret_hidden = first;
			J_FOREACH(word, cmake ? j_get(step, "words") : NULL)
				if (in_globs("--preset*,-C*", j_str(word, "value")) ||
				    (j_true(word, "open") &&
				     !startswith(j_str(word, "value"), "-D")))
					*ret_hidden = word;
		}
	return configure;
}

static void judge_cpu_build(const struct build_file *file, struct findings *out,
			    const json_t *hidden)
{
	const json_t *image = file->image, *first = json_array_get(j_get(image, "switches"), 0);
	bool has_gpu = j_find(census_devices(file->census), "kind", "gpu");

	if (!j_true(image, "undecided") || !has_gpu)
		pass(out, "the image is for the CPU");
	else if (hidden || j_true(first, "open"))
		fix(unknown(at(out, hidden ? hidden : first),
			    "the file does not tell which backend it builds"),
		    "", "give --backend, or the build's own --build-arg");
	else
		fix(warn(at(out, first),
			 "%s, so the engine runs on the CPU, though this host has a GPU",
			 first ? text("%s is off, and no other backend is on",
				      j_str(first, "name")) :
				 "no backend is switched on"),
		    "",
		    "say --device to see what the build needs for it, or --backend cpu if that is meant");
}

static void fix_switch(json_t *finding, const json_t *image, const char *name, const char *where)
{
	const char *stage = j_str(image, "other_target");

	fix_line(finding, "rebuild", text("-D%s=ON", name), where);
	if (stage)
		fix(finding, "rebuild", "build the stage that has it on, with --target %s", stage);
}

static void judge_backend(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *hidden, *configure = find_configure(image, &hidden);
	const struct backend *backend = backend_of(image);

	if (!backend) {
		if (j_get(image, "last"))
			skip(out, "nothing in it is for a GPU or an engine");
		return;
	}

	const json_t *entry = image_switch(image, backend->name);
	const json_t *profile = j_get(image, "engine") ?: profile_built_in("generic");
	const char *name = either(j_str(entry, "name"),
				  j_str(j_get(profile, "build.switches"), backend->name));
	bool ours = j_get(image, "switches") || j_get(image, "engine");

	out->device = j_get(image, "device");
	if (!backend->kind)
		judge_cpu_build(file, out, hidden);
	else if (!out->device)
		fix(warn(at(out, entry), "the image is for %s, which no device here can run",
			 backend->title),
		    "", "build it for another backend; \"tts-preflight check\" says which");
	else if (j_true(entry, "on"))
		pass(at(out, entry), "%s is on", name);
	else if (j_true(entry, "open"))
		fix(unknown(at(out, entry), "the file does not tell whether %s is on", name), "",
		    "give the build's own --build-arg");
	else if (entry)
		fix_switch(fail(at(out, entry),
				"%s is off, so the engine has no %s backend and runs on the CPU",
				name, backend->title),
			   image, name, "in its place");
	else if (!name || (!ours && !file->intent->backend && !file->intent->device))
		skip(out, "it has no build option for %s", backend->title);
	else if (hidden)
		unknown(at(out, hidden), "%s hides whether %s is on", j_str(hidden, "value"), name);
	else if (configure && ours)
		fix_switch(
			fail(at(out, configure),
			     "%s is never turned on, so the engine has no %s backend and runs on the CPU",
			     name, backend->title),
			image, name, "among these options");
	else
		unknown(out,
			"the engine is not built here, so whether it has a %s backend is unknown",
			backend->title);
}

struct want {
	const json_t *contents;
	const char *sets; /* of packages.json, by name */
	const char *list; /* "build" or "run" */
	const char *who;  /* "the last stage" */
	const char *what; /* what the packages are for */
	const char *status;
};

static void fix_packages(json_t *finding, const struct want *want, const json_t *family,
			 const json_t *names)
{
	fix_line(finding, "rebuild",
		 text("RUN %s %s", j_str(family, "install"), j_join(names, " ")),
		 text("in %s", want->who));
	j_set(evidence(finding), "packages", (json_t *)names);
}

static void judge_packages(struct findings *out, const struct want *want)
{
	const json_t *family = j_get(want->contents, "family") ? j_get(want->contents, "family") :
								 build_family(DEFAULT_BASE);
	json_auto_t *sets = j_split(want->sets, " "), *by_presence = json_pack("[[][][][]]");
	const char *why[ABSENT + 1] = { NULL };

	J_FOREACH_STR(set, sets)
		J_FOREACH_STR(package, j_get(j_get(j_get(family, "sets"), set), want->list)) {
			const char *reason = NULL;
			enum presence presence = stage_has(want->contents, package, &reason);

			j_add_str(json_array_get(by_presence, presence), package);
			why[presence] = reason;
		}

	const json_t *absent = json_array_get(by_presence, ABSENT),
		     *hidden = json_array_get(by_presence, HIDDEN);
	const json_t *weak = json_array_get(by_presence, RECOMMENDED),
		     *present = json_array_get(by_presence, PRESENT);
	if (json_array_size(absent) > 0)
		fix_packages(found(out, want->status, "%s lacks %s, %s", want->who,
				   j_join(absent, ", "), want->what),
			     want, family, absent);
	else if (json_array_size(weak) > 0)
		fix_packages(warn(out, "%s gets %s only because %s recommends it", want->who,
				  j_join(weak, ", "), why[RECOMMENDED]),
			     want, family, weak);
	else if (json_array_size(hidden) > 0)
		fix(unknown(out, "%s does not name %s; whether that comes with %s is unknown",
			    want->who, j_join(hidden, ", "), why[HIDDEN]),
		    "", "build it; \"tts-preflight check --probe-image\" then looks inside");
	else if (json_array_size(present) > 0)
		pass(out, "%s has %s", want->who, j_join(present, ", "));
}

static void judge_build_packages(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *entry = image_switch(image, j_str(image, "backend"));

	if (!entry)
		return;

	/* A variable is set well before the build that it is for. */
	json_auto_t *contents =
		stage_contents(j_get(image, "file"), j_get(entry, "stage"),
			       j_true(entry, "variable") ? NULL : j_get(entry, "step"));
	judge_packages(
		at(out, entry),
		&(struct want){ contents, j_str(image, "backend"), "build", "this stage",
				text("without which a %s build stops", backend_of(image)->title),
				"fail" });
}

static void judge_driver(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image;
	bool nvidia = is_nvidia(out->device = j_get(image, "device"));

	if (j_is(image, "backend", "vulkan"))
		judge_packages(
			at(out, j_get(image, "last")),
			&(struct want){
				j_get(image, "contents"),
				text("vulkan %s", device_vulkan_packages(out->device)), "run",
				"the last stage",
				nvidia ? "so NVIDIA's Vulkan driver cannot load in it" :
					 "so the engine finds no Vulkan driver and runs on the CPU",
				"fail" });
}

static void judge_espeak(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *engine = j_get(image, "engine");
	bool sure = j_true(image, "engine_is_sure");

	if (!j_has(j_get(engine, "build.needs"), "espeak"))
		return;
	if (image_word(image, "*STATIC_ESPEAK=ON*,*STATIC_ESPEAK=1*,*STATIC_ESPEAK:BOOL=ON*"))
		pass(out, "eSpeak is linked in");
	else
		judge_packages(
			at(out, j_get(image, "last")),
			&(struct want){ j_get(image, "contents"), "espeak", "run", "the last stage",
					text("which %s loads when it first speaks%s",
					     j_str(engine, "name"),
					     sure ? "" : ", if that is the model to be served"),
					sure ? "fail" : "warn" });
}

static const json_t *row_for(const char *table, const char *key, const char *value)
{
	J_FOREACH(row, image_facts(table))
		if (in_globs(j_str(row, key), value))
			return row;
	return NULL;
}

static void judge_mesa(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *contents = j_get(image, "contents");
	const char *arch = j_str(out->device = j_get(image, "device"), "arch"),
		   *base = j_str(contents, "base");
	const json_t *gpu = row_for("gpus", "arch", arch),
		     *release = row_for("releases", "bases", base);
	const char *needed = j_str(gpu, "mesa"), *has = j_str(release, "mesa");
	bool sure = version_below(has, either(j_str(gpu, "surely_absent_before"), "0"));

	if (!needed || !j_is(image, "backend", "vulkan"))
		return;
	at(out, j_get(contents, "root"));
	if (version_from(has, needed))
		pass(out, "%s has Mesa %s%s, which knows %s", base, has,
		     j_true(release, "or_later") ? " or later" : "", arch);
	else if (!has || j_true(release, "or_later") || j_true(contents, "other_sources") ||
		 j_get(contents, "hidden"))
		unknown(out,
			"%s wants Mesa %s or later, and the file does not tell which the image has",
			arch, needed);
	else
		fix(found(out, sure ? "fail" : "warn",
			  "%s has Mesa %s, which %s %s; it wants %s or later, whatever the host has",
			  j_str(release, "name"), has,
			  sure ? "does not know" : "probably does not know", arch, needed),
		    "rebuild", "build on " NEWER_BASES);
}

/* The "12.8" of nvidia/cuda:12.8.1-devel or of cuda-toolkit-12-8; else NULL. */
static const char *cuda_level(const json_t *contents, int64_t *ret_line)
{
	const char *name, *version = startswith(j_str(contents, "base"), "nvidia/cuda:");
	json_t *package;

	*ret_line = j_int(contents, "root.line");
	json_object_foreach(j_get(contents, "packages"), name, package)
		if (!version && in_globs("cuda-*[0-9]-[0-9]", name) &&
		    !startswith(name, "cuda-compat")) {
			version = name + strcspn(name, "0123456789");
			*ret_line = j_int(package, "line");
		}

	json_auto_t *parts = j_split(version, ".-");
	if (parse_number(j_at(parts, 0), 10) < 0 || parse_number(j_at(parts, 1), 10) < 0)
		return NULL;
	return text("%s.%s", j_at(parts, 0), j_at(parts, 1));
}

static void judge_cuda_level(const struct build_file *file, struct findings *out, const char *level,
			     bool runs)
{
	const char *driver = j_str(file->census, "nvidia.cuda_version"),
		   *arch = j_str(out->device, "arch");
	const json_t *gpu =
		j_is(file->image, "backend", "cuda") ? row_for("gpus", "arch", arch) : NULL;
	json_t *finding;

	if (version_below(driver, level)) {
		finding = found(out, runs ? "fail" : "warn",
				"the %s has CUDA %s, and driver %s goes up to %s",
				runs ? "image" : "build", level,
				j_show(file->census, "nvidia.module_version"), driver);
		fix(finding, "rebuild", "build on CUDA %s or older", driver);
		fix(finding, "root reboot",
		    "install a driver with CUDA %s (the reboot stops every service)", level);
	} else if (j_get(gpu, "cuda_dropped_in") &&
		   version_from(level, j_str(gpu, "cuda_dropped_in"))) {
		fix(fail(out, "CUDA %s no longer has %s", level, arch), "rebuild",
		    "build on a CUDA before %s", j_str(gpu, "cuda_dropped_in"));
	} else if (j_get(gpu, "cuda") && version_below(level, j_str(gpu, "cuda"))) {
		fix(warn(out, "CUDA %s cannot build for %s", level, arch), "rebuild",
		    "build on CUDA %s or later", j_str(gpu, "cuda"));
	} else if (driver) {
		pass(out, "the driver has CUDA %s, and this needs %s", driver, level);
	} else {
		unknown(out, "this needs CUDA %s, and the driver's level is unknown%s", level,
			device_asleep(out->device) ? ", since the GPU is asleep; --wake asks it" :
						     "");
	}
}

static void judge_cuda(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *entry = image_switch(image, "cuda");

	if (!is_nvidia(out->device = j_get(image, "device")))
		return;

	json_auto_t *builder = j_true(entry, "on") ? stage_contents(j_get(image, "file"),
								    j_get(entry, "stage"), NULL) :
						     NULL;
	const char *runs = cuda_level(j_get(image, "contents"), &out->line);

	if (runs)
		judge_cuda_level(file, out, runs, true);

	const char *builds = cuda_level(builder, &out->line);
	if (builds && !streq(builds, runs))
		judge_cuda_level(file, out, builds, false);
	else if (!runs && j_is(image, "backend", "cuda"))
		unknown(at(out, j_get(image, "contents.root")),
			"the file does not tell the image's CUDA level; the driver's is %s",
			j_show(file->census, "nvidia.cuda_version"));
}

const struct rule image_rules[] = {
	{ "image.syntax",
	  RULE_AUDIT,
	  { .build = judge_syntax },
	  "The Containerfile can be read: it starts with FROM, each line is an instruction, and each heredoc ends." },
	{ "image.backend",
	  RULE_AUDIT,
	  { .build = judge_backend },
	  "The build turns on the backend that is meant. An engine that is built without it starts, and runs on the CPU. What a script or an ARG with no value hides is unknown." },
	{ "image.build-packages",
	  RULE_AUDIT,
	  { .build = judge_build_packages },
	  "The stage that builds the backend has its packages by then. Vulkan needs glslc and the SPIR-V headers, which neither libvulkan-dev nor glslang-dev brings." },
	{ "image.vulkan-driver",
	  RULE_AUDIT,
	  { .build = judge_driver },
	  "The last stage has the Vulkan loader and a driver: Mesa, or for NVIDIA the two libraries that its injected driver loads. The host's own do not count." },
	{ "image.mesa",
	  RULE_AUDIT,
	  { .build = judge_mesa },
	  "The Mesa of the last stage's base is new enough for the GPU. It fails only where that release surely lacks the GPU, and warns otherwise." },
	{ "image.cuda",
	  RULE_AUDIT,
	  { .build = judge_cuda },
	  "The image's CUDA level is not above the driver's, and has the GPU's architecture." },
	{ "image.espeak",
	  RULE_AUDIT,
	  { .build = judge_espeak },
	  "The last stage has eSpeak NG and its data, for an engine that loads them at run time, where ldd does not show them." },
	{},
};
