#include "rules/fixes/installs.h"

#include "lib/edit/containerfile-edit.h"
#include "lib/formats/command-line.h"
#include "lib/formats/requirement.h"
#include "lib/pattern.h"
#include "lib/quote.h"

#define ENVIRONMENT_OPTIONS "--system --user --break-system-packages --no-cache-dir --no-cache"
#define URL "(https?://[^ \t\"']+)"

static const struct command_syntax pip_syntax = {
	.valued =
		"-r --requirement -c --constraint -i --index-url --extra-index-url -f --find-links "
		"-t --target --prefix --python -p --root --timeout --default-timeout --retries "
		"--trusted-host --cache-dir --only-binary --no-binary --index-strategy",
	.aliases = "-r=--requirement -i=--index-url -c=--constraint",
};

/* Returns the index of the word "install" in a step that runs pip or uv pip, or else 0. */
static size_t install_position(const json_t *step)
{
	const char *previous = NULL;

	J_FOREACH(word, j_is(step, "instruction", "RUN") ? j_get(step, "words") : NULL) {
		if (j_is(word, "value", "install"))
			return in_globs("pip,pip3*", path_name(previous)) ? J_INDEX(word) : 0;
		previous = j_str(word, "value");
	}
	return 0;
}

static struct command_line arguments_of(const json_t *step)
{
	return command_line_parse(j_get(step, "words"), install_position(step) + 1, &pip_syntax);
}

/* Returns the name of the requirements or constraints file that a pip argument reads, or NULL. */
static const char *file_read_by(const struct argument *argument, const struct build_file *file)
{
	const char *wanted = either(startswith(argument->value, "./"), argument->value), *name,
		   *best = NULL;
	json_t *content;

	if (!in_words("--requirement --constraint", argument->name))
		return NULL;
	json_object_foreach((json_t *)file->requirements, name, content)
		if (endswith(text("/%s", name), text("/%s", wanted)))
			return name;
		else if (streq(path_name(name), path_name(wanted)))
			best = best ?: name;
	return best;
}

static void note_requirement(struct recipe_installs *installs, const char *requirement)
{
	const char *name = requirement_name(
		in_globs("*.whl*", requirement) ?
			either(pattern_capture("([A-Za-z0-9_]+)-[0-9][^/]*\\.whl", requirement),
			       "") :
			requirement);

	if (*name)
		j_set_null(installs->packages, name);
	installs->pins_cuda |=
		in_globs("nvidia-*-cu1?,triton", name) && contains(requirement, "==");
}

static void note_packages(struct recipe_installs *installs, const json_t *step,
			  const struct build_file *file)
{
	const struct command_line line = arguments_of(step);

	FOREACH_ITEM(argument, line.arguments) {
		char *content = text("%s", either(source_text(file_read_by(argument, file)), ""));

		if (argument_is_operand(argument))
			note_requirement(installs, argument->value);
		FOREACH_LINE(requirement, content)
			if (!in_globs("[#-]*", strip(requirement)))
				note_requirement(installs, strip(requirement));
	}
}

static void note_installer(struct recipe_installs *installs, const json_t *step, bool activated)
{
	json_auto_t *program = json_array(), *options = json_array();
	bool same_place =
		!activated && !j_true(step, "conditional") && j_count(step, "assignments") == 0;

	J_FOREACH(word, j_get(step, "words")) {
		const char *value = j_str(word, "value");

		if (J_INDEX(word) < install_position(step))
			j_add_str(program, value);
		else if (in_words(ENVIRONMENT_OPTIONS, value))
			j_add_str(options, value);
		same_place &= !in_globs("-t,--target*,--prefix*,--python*,-p,--root", value) &&
			      !(J_INDEX(word) < install_position(step) && j_true(word, "open"));
	}
	installs->pip = same_place ? shell_join(program) : NULL;
	installs->options = j_join(options, " ");
	installs->last_line = j_int(step, "line");
}

/*
 * Returns the "uv pip" command that installs into the project's environment. Unlike "uv sync", "uv
 * pip" does not read UV_PROJECT_ENVIRONMENT.
 */
static const char *uv_pip_for_project(const struct build_file *file)
{
	const char *environment = j_str(file->stack->env, "UV_PROJECT_ENVIRONMENT");

	return environment ? text("VIRTUAL_ENV=%s uv pip", shell_quote(environment)) : "uv pip";
}

struct recipe_installs installs_find(const struct build_file *file)
{
	struct recipe_installs installs = { .steps = pool_json(json_array()),
					    .packages = pool_json(json_object()),
					    .options = "",
					    .likely_pip = "pip" };

	J_FOREACH(stage, j_get(file->image, "stages")) {
		bool activated = false;

		J_FOREACH(step, j_get(stage, "steps")) {
			activated |= j_is(step, "instruction", "SHELL") ?
					     step_word(step, "*conda*") != NULL :
					     step_word(step, "*activate") != NULL;
			if (in_words("CMD ENTRYPOINT", j_str(step, "instruction"))) {
				installs.syncs_at_start |= step_word(step, "uv,*/uv") &&
							   !step_word(step, "--no-sync") &&
							   !j_get(file->stack->env, "UV_NO_SYNC");
			} else if (install_position(step) > 0) {
				json_array_append(installs.steps, step);
				note_packages(&installs, step, file);
				note_installer(&installs, step, activated);
			} else if (in_globs("uv,poetry,*conda,*mamba", step_program(step)) &&
				   step_word(step, "sync,install,update")) {
				installs.pip = NULL;
				if (!streq(step_program(step), "uv"))
					continue;
				/*
				 * Without --no-config, the project's own package indexes would take
				 * precedence.
				 */
				installs.likely_pip = uv_pip_for_project(file);
				installs.options = "--no-config";
			}
		}
	}
	installs.named = pool_json(json_copy(installs.packages));
	json_object_update_missing(installs.packages, file->stack->installed);
	return installs;
}

struct rewriter {
	struct patch patch;
	const struct build_file *file;
	const struct framework_build *build;
	json_t *rewritten; /* Names of the requirements files that are already rewritten. */
	bool named_framework;

	/*
	 * State of the current step and the requirements files that it reads. The "family" is the
	 * framework and the packages that must match it, such as torchaudio.
	 */
	bool names_family, names_others, has_index;
	bool names_unpinned; /* A package of the family has no pinned version for this build. */
};

/* Returns the requirement that replaces `old`, with the same extras, or NULL to keep `old`. */
static const char *new_requirement(struct rewriter *r, const char *old)
{
	const char *name = requirement_name(old), *new = build_requirement(r->build, name);
	const char *extras = either(pattern_capture("^[A-Za-z0-9._-]+(\\[[^]]*\\])", old), "");

	r->names_family |= new != NULL;
	r->names_others |= !new;
	r->names_unpinned |= new && !contains(new, "==");
	r->named_framework |= streq(name, r->build->name);
	r->patch.failed |= new ? strpbrk(old, "@$\\") != NULL : in_globs("*torch*.whl*", old);
	const char *pin = text("%.*s", (int)strcspn(old, "+"), old);

	/*
	 * Keep an exact pin that is still right. A local version suffix, such as +cu121, is
	 * replaced with that of the new build.
	 */
	if (contains(new, "==") && in_globs(new, pin) && !strpbrk(old, ", *"))
		return contains(old, "+") && r->build->index && !r->build->is_default ?
			       text("%s+%s", pin, path_name(r->build->index)) :
			       pin;
	return new ? text("%s%s%s", name, extras, new + strlen(name)) : NULL;
}

static void rewrite_index(struct rewriter *r, const char *file, struct range range,
			  const char *option)
{
	const char *url = pattern_capture(URL, option);

	if (!r->build->index || !in_globs("*torch*,*rocm*,*[$]*", option))
		return;
	r->has_index = true;
	r->patch.failed |= !is_torch_index(url);
	if (file && url)
		patch_substitute(&r->patch, file, range, url, r->build->index);
}

static void rewrite_requirements(struct rewriter *r, const char *name)
{
	const char *content = patch_source(&r->patch, name);
	bool again = j_has(r->rewritten, name);

	j_add_once(r->rewritten, name);
	for (size_t at = 0; content[at]; at = line_after(content, at)) {
		size_t start = at + strspn(content + at, " \t");
		const char *old = strip(
			text("%.*s", (int)strcspn(content + start, ";#\r\n"), content + start));
		const struct range range = { start, start + strlen(old) };
		const char *new = *old &&*old != '-' ? new_requirement(r, old) : NULL;

		/*
		 * A line with an environment marker may be for another machine, so give up on it,
		 * and also on nested requirements files.
		 */
		r->patch.failed |=
			(new &&content[start + strcspn(content + start, ";#\r\n")] == ';') ||
			in_globs("-r *,-c *,--requirement*,--constraint*", old);
		if (*old == '-')
			rewrite_index(r, again ? NULL : name, range, old);
		else if (new && !again)
			patch_replace(&r->patch, name, range, new);
	}
}

static const struct located_word *locate(struct rewriter *r, const json_t *step, size_t position)
{
	const json_t *word = json_array_get(j_get(step, "words"), position);
	int64_t line = j_int(word, "line");

	return words_find(&r->patch, instruction_words(&r->patch, r->file->path, line), line,
			  j_str(word, "value"), false);
}

static void rewrite_argument(struct rewriter *r, const json_t *step,
			     const struct argument *argument)
{
	const char *file = file_read_by(argument, r->file);
	const char *new =
		argument_is_operand(argument) ? new_requirement(r, argument->value) : NULL;
	bool is_index = in_words("--index-url --extra-index-url -f --find-links", argument->name);
	const struct located_word *word = new || is_index ? locate(r, step, argument->last) : NULL;

	r->patch.failed |= !file && in_words("--requirement --constraint", argument->name);
	if (file)
		rewrite_requirements(r, file);
	else if (word && new && !streq(new, word->value))
		patch_replace(&r->patch, word->file, word->range, shell_quote(new));
	else if (word && is_index)
		rewrite_index(r, word->file, word->range, word->value);
}

/*
 * Rewrites one "pip install" step. A new index is added to the command and not to a requirements
 * file, which other images may share.
 */
static void rewrite_step(struct rewriter *r, const json_t *step)
{
	const struct command_line line = arguments_of(step);

	r->names_family = r->names_others = r->names_unpinned = r->has_index = false;
	FOREACH_ITEM(argument, line.arguments)
		rewrite_argument(r, step, argument);
	r->patch.failed |= (r->names_family || r->has_index) &&
			   (j_true(step, "conditional") || j_true(step, "expanded"));
	/*
	 * If the default index is searched too, pip could take an unpinned package of the family
	 * from there, built for another CUDA version.
	 */
	r->patch.failed |= r->names_unpinned && !r->build->is_default &&
			   (r->has_index ? !command_line_last(line, "--index-url") ||
						   command_line_last(line, "--extra-index-url") :
					   r->names_others);
	if (!r->names_family || r->has_index || !r->build->index || r->build->is_default)
		return;

	bool replaces_default = !r->names_others && !command_line_last(line, "--index-url");

	words_insert_after(&r->patch, locate(r, step, j_count(step, "words") - 1),
			   text("%s %s", replaces_default ? "--index-url" : "--extra-index-url",
				r->build->index));
}

static bool decides_package(const json_t *step, const struct package *package,
			    const struct build_file *file)
{
	const struct command_line line = arguments_of(step);

	FOREACH_ITEM(argument, line.arguments)
		if (package->file ? streq(file_read_by(argument, file), package->file) :
				    j_int(json_array_get(j_get(step, "words"), argument->last),
					  "line") == package->line)
			return true;
	return false;
}

/*
 * True if the steps from `first` on name every package of the framework's family that any step
 * names.
 */
static bool names_whole_family(const struct recipe_installs *installs, size_t first,
			       const struct rewriter *r)
{
	struct recipe_installs later = { .packages = pool_json(json_object()) };
	const char *name;
	json_t *version;

	J_FOREACH(step, installs->steps)
		if (J_INDEX(step) >= first)
			note_packages(&later, step, r->file);
	json_object_foreach(installs->named, name, version)
		if (build_requirement(r->build, name) && !json_object_get(later.packages, name))
			return false;
	return true;
}

/*
 * Steps before the one that decides the package's version are not changed, since a CPU build of the
 * image may run only those.
 */
json_t *installs_rewrite(const struct recipe_installs *installs, const struct package *package,
			 const struct build_file *file, const struct framework_build *build)
{
	json_auto_t *rewritten = json_array();
	struct rewriter r = { .file = file, .build = build, .rewritten = rewritten };

	/*
	 * Without a pinned version, pip would take a newer release from its default index, built
	 * for other hardware.
	 */
	if (!build->version)
		return NULL;

	size_t first = 0, n = json_array_size(installs->steps);

	while (first < n && !decides_package(json_array_get(installs->steps, first), package, file))
		first++;
	for (size_t i = first; i < n; i++)
		rewrite_step(&r, json_array_get(installs->steps, i));
	return r.named_framework && names_whole_family(installs, first, &r) ?
		       patch_edits(&r.patch) :
		       NULL;
}
