/* Checks that a Containerfile can be built, and that it builds the intended backend. */
#include "rules/checks/image/containerfile.h"

#include "lib/number.h"
#include "lib/quote.h"
#include "rules/fixes/containerfile.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

#define PODMAN_WITH_INHERITED_ARGS "5.6"

json_t *settled_by_probe(json_t *finding, const struct build_file *file)
{
	const char *image = file->unit ? file->unit->container->image.value : NULL;
	const char *engine = j_str(file->image, "engine.name");
	const char *device = device_id(j_get(file->image, "device"));

	return settled_by(finding,
			  text("tts-preflight check --probe-image --image %s --engine %s%s",
			       shell_quote(either(image, "IMAGE")),
			       profile_built_in(engine) ? engine : "generic",
			       device ? text(" --device %s --backend %s", shell_quote(device),
					     j_str(file->image, "backend")) :
					""));
}

static void judge_syntax(const struct build_file *file, struct findings *out)
{
	const json_t *fault = j_get(file->image, "file.fault");

	if (fault)
		fix(fail(at(out, fault), "the build stops here: %s", j_str(fault, "message")), "",
		    "correct that line; a command that spans lines needs a backslash at the end of every line but the last");
}

/*
 * Returns the reason why this Podman version does not pass an ARG's value from a parent stage to
 * its child, or NULL if it does.
 */
static const char *why_not_inherited(const json_t *use, const char *podman)
{
	if (version_below(podman, PODMAN_WITH_INHERITED_ARGS))
		return "inheriting an ARG needs Podman " PODMAN_WITH_INHERITED_ARGS;
	if (j_true(use, "computed_base"))
		return "the FROM line names that stage through a build argument";
	if (j_true(use, "computed_default"))
		return "it does not expand the $ in the ARG's default value";
	return NULL;
}

static void judge_arguments(const struct build_file *file, struct findings *out)
{
	const char *podman = j_str(file->census, "podman.version");

	if (!podman || !j_get(file->image, "backend"))
		return;
	J_FOREACH(stage, j_get(file->image, "stages"))
		J_FOREACH(use, j_get(stage, "inherited")) {
			const char *name = j_str(use, "name"),
				   *why = why_not_inherited(use, podman);
			const char *value = j_str(use, "default");
			const json_t *option =
				image_switch(file->image, j_str(file->image, "backend"));
			bool decides =
				j_true(option, "on") && j_int(option, "line") == j_int(use, "line");

			if (!why)
				continue;
			automatic(fix_instruction(
				found(at(out, use), decides ? "fail" : "warn",
				      "Podman %s does not give this stage the value that ARG %s has in an earlier one: %s",
				      podman, name, why),
				file,
				value ? text("ARG %s=%s", name, shell_quote(value)) :
					text("ARG %s", name),
				j_int(stage, "line"),
				text("after line %s", j_show(stage, "line"))));
		}
}

/*
 * True if an argument could set any CMake option: a preset, a cache file, or a shell variable whose
 * value is unknown.
 */
static bool hides_options(const json_t *word)
{
	const char *s = j_str(word, "value");

	return in_globs("--preset*,-C*", s) || (j_true(word, "open") && !startswith(s, "-D"));
}

/*
 * Returns the last step that configures a CMake build. Sets `ret_hidden` to the last word that
 * could set options which are not visible in the Containerfile.
 */
static const json_t *find_configure(const json_t *image, const json_t **ret_hidden)
{
	const json_t *configure = NULL;

	*ret_hidden = NULL;
	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps")) {
			if (step_is_opaque(step))
				*ret_hidden = json_array_get(j_get(step, "words"), 0);
			if (!step_configures(step))
				continue;
			configure = step;
			J_FOREACH(word, j_get(step, "words"))
				if (hides_options(word))
					*ret_hidden = word;
		}
	return configure;
}

static bool says_cpu(const char *name)
{
	return in_globs("*cpu*,*CPU*", name);
}

static void judge_cpu_build(const struct build_file *file, struct findings *out,
			    const json_t *hidden)
{
	const json_t *image = file->image, *first = json_array_get(j_get(image, "switches"), 0);
	bool has_gpu = j_find(census_devices(file->census), "kind", "gpu");
	const char *cause = "no backend is switched on";

	if (first)
		cause = text("%s is off, and no other backend is on", j_str(first, "name"));
	if (!j_true(image, "undecided") || !has_gpu || says_cpu(path_name(out->file)) ||
	    says_cpu(j_str(image, "last.name")))
		pass(out, "the image is for the CPU");
	else if (hidden || j_true(first, "open"))
		fix(unknown(at(out, hidden ?: first),
			    "cannot determine which backend the Containerfile builds"),
		    "", "pass --backend, or the same --build-arg options as for the build");
	else
		fix(warn(at(out, first),
			 "%s, so the engine runs on the CPU, though this host has a GPU", cause),
		    "",
		    "pass --device to see what the build needs for the GPU, or --backend cpu if the CPU is intended");
}

/*
 * Warns only if the user named this file. In a directory with several Containerfiles, a file for
 * other hardware is just a variant that this host does not use.
 */
static void judge_other_hardware(const struct build_file *file, struct findings *out,
				 const struct backend *backend)
{
	if (file->named)
		fix(warn(out, "the image is for %s, which no device here can run", backend->title),
		    "", "build it for another backend; \"tts-preflight check\" says which");
	else
		skip(out, "the image is for %s, which no device here can run", backend->title);
}

/*
 * Reports that the backend is not enabled. `off` is the option to turn on. If it is NULL, the fix
 * adds an option, and `where` describes the place for it.
 */
static void fail_switch(const json_t *image, struct findings *out, const char *name,
			const char *cause, const json_t *off, const char *where)
{
	const char *stage = j_str(image, "other_target");
	json_t *finding = fail(out, "%s, so the engine has no %s backend and runs on the CPU",
			       cause, backend_by_name(j_str(image, "backend"))->title);

	/*
	 * An option that is explicitly off, or on only in another stage, may be deliberate, so
	 * --fix leaves it alone.
	 */
	if (off)
		fix_build_option(finding, off, "ON");
	else
		automatic_if(!stage &&
				     j_true(image_switch(image, j_str(image, "backend")), "meant"),
			     fix_new_build_option(finding, image, name, "ON", where));
	if (stage)
		fix(finding, "rebuild", "build the stage that has it on, with --target %s", stage);
}

static void judge_switch(const struct build_file *file, struct findings *out, const json_t *option)
{
	const char *name = j_str(option, "name"), *ignored = j_str(option, "ignored");

	if (j_true(option, "on"))
		pass(out, "%s is on", name);
	else if (j_true(option, "unread"))
		settled_by_probe(
			unknown(out,
				"%s is on in %s, but no build step appears to read that environment variable",
				name, j_str(option, "variable")),
			file);
	else if (j_true(option, "open"))
		fix(unknown(out, "cannot determine from the Containerfile whether %s is on", name),
		    "", "pass the same --build-arg options as for the build");
	else if (ignored)
		fail_switch(file->image, out, name,
			    text("CMake ignores %s here: %s", name, ignored), NULL,
			    "among the options that configure the build");
	else
		fail_switch(file->image, out, name,
			    text("%s is %s", name,
				 j_true(option, "meant") ? "turned off again" : "off"),
			    option, NULL);
}

static void judge_missing_switch(const struct build_file *file, struct findings *out,
				 const struct backend *backend)
{
	const json_t *image = file->image, *hidden, *configure = find_configure(image, &hidden);
	const json_t *profile = j_get(image, "engine") ?: profile_built_in("generic");
	const char *name = j_str(j_get(profile, "build.switches"), backend->name);
	bool builds_engine = image_builds_engine(image);

	if (!name || (!builds_engine && !file->intent->backend && !file->intent->device))
		skip(out, "the engine has no build option for %s", backend->title);
	else if (hidden)
		settled_by_probe(
			unknown(at(out, hidden),
				"%s may set build options, so it is unknown whether %s is on",
				j_str(hidden, "value"), name),
			file);
	else if (configure && builds_engine)
		fail_switch(image, at(out, configure), name, text("%s is never turned on", name),
			    NULL, "among these options");
	else
		settled_by_probe(
			unknown(out,
				"the Containerfile does not build the engine, so it is unknown whether it has a %s backend",
				backend->title),
			file);
}

static void judge_backend(const struct build_file *file, struct findings *out)
{
	const json_t *image = file->image, *hidden;
	const struct backend *backend = backend_by_name(j_str(image, "backend"));
	const json_t *option = image_switch(image, j_str(image, "backend"));

	out->device = j_get(image, "device");
	if (!backend) {
		if (j_get(image, "last"))
			skip(out, "the Containerfile has nothing for a GPU or an engine");
	} else if (j_true(image, "python") && out->device) {
		return;
	} else if (!backend->kind) {
		find_configure(image, &hidden);
		judge_cpu_build(file, out, hidden);
	} else if (!out->device) {
		judge_other_hardware(file, at(out, option), backend);
	} else if (option) {
		judge_switch(file, at(out, option), option);
	} else {
		judge_missing_switch(file, out, backend);
	}
}

const struct rule image_rules[] = {
	{ "image.syntax", &question_starts, 0, { .build = judge_syntax } },
	{ "image.argument", &question_code, 0, { .build = judge_arguments } },
	{ "image.backend", &question_code, RULE_INFERS, { .build = judge_backend } },
	{},
};
