#include "rules/image/stage.h"

#include "lib/embedded.h"
#include "lib/formats/command-line.h"
#include "lib/formats/shell/script.h"
#include "rules/plan/build.h"

#define SCRIPTS "*.sh,*.bash,*.py,*.run,./*,../*,<<*"
#define RUNNERS \
	". source eval xargs just ansible-playbook amdgpu-install conda mamba micromamba nix-env"
#define OTHER_INSTALLERS "apk pacman zypper gdebi mk-build-deps"
#define WHOLE_TREES \
	"/,/usr,/usr/,/lib,/lib/,/usr/lib,/usr/lib/,/usr/lib64*,/usr/lib/*-linux-gnu,/usr/lib/*-linux-gnu/,/usr/share,/usr/share/"
#define OTHER_SOURCES "ppa:*,*backports*,*kisak*,*oibaf*,*repo.radeon.com*"
#define NO_RECOMMENDS "--no-install-recommends,*Install-Recommends*,*install_weak_deps*"

const json_t *image_facts(const char *table)
{
	return j_get(embedded_json("rules/data/image-facts.json"), table);
}

static const char *word_at(const json_t *step, size_t index)
{
	return j_str(json_array_get(j_get(step, "words"), index), "value");
}

const char *step_program(const json_t *step)
{
	return j_is(step, "instruction", "RUN") ? path_name(word_at(step, 0)) : NULL;
}

const json_t *step_word(const json_t *step, const char *globs)
{
	static const char *const lists[] = { "words", "assignments" };

	FOREACH_ROW(list, lists)
		J_FOREACH(word, j_get(step, *list))
			if (in_globs(globs, j_str(word, "value")))
				return word;
	return NULL;
}

bool step_is_opaque(const json_t *step)
{
	const char *program = word_at(step, 0), *name = path_name(program);

	if (!j_is(step, "instruction", "RUN") || !program)
		return false;
	if (in_globs("python*,perl", name))
		return !streq(word_at(step, 1), "-m");
	return j_true(json_array_get(j_get(step, "words"), 0), "open") || script_is_shell(name) ||
	       in_globs(SCRIPTS, program) || in_words(RUNNERS, name) ||
	       (*program == '/' &&
		!in_words("/bin /sbin /usr/bin /usr/sbin", path_parent(program)));
}

static void hide(json_t *contents, const json_t *place, const char *why)
{
	if (j_get(contents, "hidden"))
		return;
	j_set_int(j_object(contents, "hidden"), "line", j_int(place, "line"));
	j_set_str(j_object(contents, "hidden"), "why", why);
}

/*
 * If a step other than a package manager command could add arbitrary files to the image, returns a
 * short name for it to use in messages. Otherwise returns NULL.
 */
static const char *why_hiding(const json_t *step)
{
	const char *program = path_name(word_at(step, 0));
	size_t n = j_count(step, "words");
	bool to_root = step_word(step, "/,/usr,/usr/");

	if (j_is(step, "instruction", "COPY") || j_is(step, "instruction", "ADD")) {
		for (size_t i = 0; i + 1 < n; i++)
			if (in_globs(WHOLE_TREES, word_at(step, i)) ||
			    (in_globs(WHOLE_TREES, word_at(step, n - 1)) &&
			     in_globs("*/,*.tar*,*.tgz,*rootfs*", word_at(step, i))))
				return text("the copy of %s", word_at(step, i));
		return NULL;
	}
	if (!j_is(step, "instruction", "RUN"))
		return NULL;
	if (step_is_opaque(step) || in_words(OTHER_INSTALLERS, program) ||
	    (streq(program, "tar") && to_root) ||
	    (in_words("dpkg rpm", program) && step_word(step, "-i*,-U*,--install")))
		return word_at(step, 0);
	return NULL;
}

static void add_package(json_t *contents, const json_t *word, bool removes)
{
	const char *s = j_str(word, "value"), *name = text("%.*s", (int)strcspn(s, "=:/"), s);

	if (removes) {
		json_object_del(j_object(contents, "packages"), name);
	} else if (j_true(word, "open") || in_globs("*.deb,*.rpm,@*,*[*]*", s)) {
		hide(contents, word, s);
	} else {
		json_t *package = j_object(j_object(contents, "packages"), name);

		j_set_int(package, "line", j_int(word, "line"));
		if (j_true(contents, "recommends_now"))
			j_set_bool(package, "recommends", true);
	}
}

/*
 * Records the packages that an apt or dnf command installs or removes. Returns false if the step is
 * not such a command.
 */
static bool read_installer(json_t *contents, const json_t *step)
{
	static const struct command_syntax syntax = {
		.valued = "-o --option -t --target-release -c --config-file --setopt -x --exclude",
	};
	const char *program = path_name(word_at(step, 0)), *verb = NULL;
	bool apt = in_words("apt apt-get aptitude", program);

	if (!j_is(step, "instruction", "RUN") ||
	    !(apt || in_words("dnf dnf5 microdnf yum", program)))
		return false;
	if (!j_get(contents, "family"))
		j_set(contents, "family", (json_t *)build_family(apt ? "debian" : "fedora"));
	j_set_bool(contents, "recommends_now",
		   !j_true(contents, "recommends_off") && !step_word(step, NO_RECOMMENDS));
	if (step_word(step, "*backports*"))
		j_set_bool(contents, "other_sources", true);

	const json_t *words = script_operands(step).words;
	const struct command_line line = command_line_parse(words, 1, &syntax);
	FOREACH_ITEM(argument, line.arguments) {
		const json_t *word = json_array_get(words, argument->last);
		const char *s = argument->value;

		if (!argument_is_operand(argument))
			continue;
		if (in_words("build-dep builddep groupinstall group satisfy", s))
			hide(contents, word, text("%s %s", program, s));
		else if (!verb)
			verb = in_words("install remove purge", s) ? s : NULL;
		else if (*s)
			add_package(contents, word, !streq(verb, "install"));
	}
	return true;
}

static void read_step(json_t *contents, json_t *step)
{
	if (read_installer(contents, step) ||
	    !in_words("RUN COPY ADD ENV", j_str(step, "instruction")))
		return;
	if (step_word(step, NO_RECOMMENDS))
		j_set_bool(contents, "recommends_off", true);
	if (step_word(step, OTHER_SOURCES))
		j_set_bool(contents, "other_sources", true);
	if (step_word(step, "*/sources.list*"))
		j_set_bool(contents, "added_sources", true);
	if (why_hiding(step))
		hide(contents, step, why_hiding(step));
	if (!in_words("echo printf rm test [", word_at(step, 0)))
		json_array_append(j_array(contents, "others"), step);
}

const char *image_short_name(const char *image)
{
	J_FOREACH_STR(registry, image_facts("registries"))
		image = either(startswith(image, registry), image);
	image = text("%.*s", (int)strcspn(image, "@"), image);
	return contains(image, ":") || streq(image, "scratch") ? image : text("%s:latest", image);
}

bool is_plain_base(const char *short_name)
{
	J_FOREACH_STR(glob, image_facts("plain_bases"))
		if (in_globs(glob, short_name))
			return true;
	return false;
}

static void read_base(json_t *contents, const json_t *root)
{
	const char *base = image_short_name(j_str(root, "base"));

	j_set(contents, "root", (json_t *)root);
	j_set_str(contents, "base", base);
	j_set(contents, "family",
	      (json_t *)build_family(startswith(base, "python:") ? "debian" : base));
	if (!is_plain_base(base))
		hide(contents, root, text("the base image %s", j_str(root, "base")));
}

static void read_stage(json_t *contents, const json_t *file, const json_t *stage,
		       const json_t *until)
{
	const json_t *parent =
		json_array_get(j_get(file, "stages"), (size_t)j_int(stage, "parent"));

	if (parent)
		read_stage(contents, file, parent, NULL);
	else
		read_base(contents, stage);
	J_FOREACH(step, j_get(stage, "steps")) {
		if (step == until)
			return;
		read_step(contents, step);
	}
}

json_t *stage_contents(const json_t *file, const json_t *stage, const json_t *until)
{
	json_t *contents = json_pack("{s{}}", "packages");

	read_stage(contents, file, stage, until);
	return contents;
}

/*
 * Returns an installed package that matches one of the globs, or NULL. If `recommending` is true,
 * only packages that were installed with their weak dependencies are considered.
 */
static const char *installed(const json_t *contents, const char *globs, bool recommending)
{
	const char *name;
	json_t *package;

	json_object_foreach(j_get(contents, "packages"), name, package)
		if (in_globs(globs, name) && (!recommending || j_true(package, "recommends")))
			return name;
	return NULL;
}

static bool has_known_dependencies(const char *package)
{
	J_FOREACH_STR(globs, image_facts("plain_packages"))
		if (in_globs(globs, package))
			return true;
	return json_object_get(image_facts("packages"), package);
}

/*
 * For a library that many packages depend on or recommend, returns an installed package with
 * unknown dependencies that could have pulled it in. Otherwise returns NULL.
 */
static const char *possible_dependent(const json_t *contents, const json_t *facts)
{
	const char *name;
	json_t *package;

	json_object_foreach(j_get(contents, "packages"), name, package)
		if (!has_known_dependencies(name) &&
		    (j_is(facts, "common", "dependency") ||
		     (j_is(facts, "common", "recommendation") && j_true(package, "recommends"))))
			return name;
	return NULL;
}

enum presence stage_has(const json_t *contents, const char *package, const char **ret_why)
{
	const json_t *facts = json_object_get(image_facts("packages"), package);

	if (installed(contents, package, false) ||
	    installed(contents, j_str(facts, "within"), false) ||
	    in_globs(j_str(facts, "bases"), j_str(contents, "base")))
		return PRESENT;
	if ((*ret_why = installed(contents, j_str(facts, "recommended_by"), true)))
		return RECOMMENDED;
	if ((*ret_why = installed(contents, j_str(facts, "perhaps_within"), false)))
		return HIDDEN;
	if ((*ret_why = possible_dependent(contents, facts)))
		return HIDDEN;

	const json_t *hidden = j_get(contents, "hidden");
	if (hidden) {
		*ret_why = text("%s (line %s)", j_str(hidden, "why"), j_show(hidden, "line"));
		return HIDDEN;
	}
	J_FOREACH(step, j_get(contents, "others")) {
		const json_t *clue = step_word(step, j_str(facts, "clues"));

		if (clue) {
			*ret_why = text("%s (line %s)", j_str(clue, "value"), j_show(clue, "line"));
			return HIDDEN;
		}
	}
	return ABSENT;
}
