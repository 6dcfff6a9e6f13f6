/*
 * Works out which Python packages end up in an image, by following the steps of its Containerfile
 * stage by stage.
 */
#include "lib/formats/shell/script.h"
#include "lib/number.h"
#include "lib/path.h"
#include "rules/framework/replacement.h"
#include "rules/image/stage.h"
#include "rules/image/toolkit.h"
#include "rules/recipe/environment.h"
#include "rules/recipe/python-target.h"

/*
 * After a command with one of these words, "pip" may belong to another Python than the base
 * image's.
 */
#define OTHER_PYTHONS \
	"*conda*,*mamba*,*pyenv*,uv,*/uv,*python3.*,/usr/bin/p[yi]*,update-alternatives"
/* Usual locations of Python packages. A stage may add its own in `package_directories`. */
#define PACKAGE_DIRECTORIES \
	"*env,*env/*,*-packages*,*conda*,*mamba*,*/.local,*/.local/lib*,/usr,/usr/local,/usr/lib,/usr/local/lib,*/python*"
#define INSTALL_COMMANDS \
	"*pip install*,*pip3 install*,*uv sync*,*conda install*,*mamba install*,*poetry install*"

struct stage_state {
	struct environment environment;
	struct workspace workspace;
	json_t *variables; /* The ENV and ARG values that a RUN sees. */
	json_t *pip_config;
	json_t *package_directories; /* Virtual environments and prefixes that the stage created. */
	const char *python;	     /* Python version that packages are installed for, or NULL. */

	/* State of the current RUN's shell. Its directory, mounts and exports end with the RUN. */
	struct workspace shell_workspace;
	json_t *shell_variables;
	const char *activated;

	/* Maps each Python environment to the title of the PyTorch last installed in it. */
	json_t *torch_by_target;
	struct missing_wheel without_wheel;
	/* True if a command may have switched to a Python other than `python`. */
	bool other_python;
	const char *path; /* Value of the last assignment to PATH. */
	/* Python environment that holds the PyTorch recorded in `environment`, or NULL. */
	const char *torch_target;
};

struct builder {
	const struct site *site;
	const json_t *files;
	struct stage_state *stages[CONTAINERFILE_STAGES_MAX];
};

static const char *word_value(const json_t *words, size_t index)
{
	return j_str(json_array_get(words, index), "value");
}

static const struct stage_state *stage_at(const struct builder *b, int64_t index)
{
	return index >= 0 && index < CONTAINERFILE_STAGES_MAX ? b->stages[index] : NULL;
}

static struct stage_state *begin_stage(const struct builder *b, const json_t *stage)
{
	const struct stage_state *parent = stage_at(b, j_int(stage, "parent"));
	const char *base = j_str(stage, "base");

	if (parent)
		return POOL_NEW(struct stage_state, environment_copy(&parent->environment),
				parent->workspace, pool_json(json_copy(parent->variables)),
				pool_json(json_copy(parent->pip_config)),
				pool_json(json_copy(parent->package_directories)), parent->python,
				.torch_by_target = pool_json(json_copy(parent->torch_by_target)),
				.other_python = parent->other_python, .path = parent->path,
				.torch_target = parent->torch_target);
	return POOL_NEW(struct stage_state, environment_of_base(base, b->site), { b->files, "/" },
			pool_json(json_object()), pool_json(json_object()), pool_json(json_array()),
			cuda_release(version_in_name(image_short_name(base), "python:")),
			.torch_by_target = pool_json(json_object()));
}

static bool holds_packages(const struct stage_state *stage, const char *source)
{
	J_FOREACH_STR(directory, stage->package_directories)
		if (path_below(source, directory) || path_below(directory, source))
			return true;
	return streq(source, "/") || in_globs(PACKAGE_DIRECTORIES, source);
}

/*
 * Marks the package index as unknown if a step writes a pip.conf or uv.toml that could set it. The
 * contents of those files are not parsed.
 */
static void note_configuration(struct stage_state *s, const json_t *step)
{
	bool prints = in_words("echo printf", step_program(step));

	if (step_word(step, "*pip.conf") && (!prints || step_word(step, "*/whl/*")))
		j_set_bool(s->pip_config, "index-url", false);
	if (step_word(step, "*/uv/uv.toml") && (!prints || step_word(step, "*/whl/*")))
		j_set_bool(s->variables, "UV_INDEX", false);
}

static void read_copy(const struct builder *b, struct stage_state *s, const json_t *step)
{
	const json_t *words = j_get(step, "words"), *from = step_word(step, "--from=*");
	const struct stage_state *other = stage_at(b, j_int(from, "stage"));
	const char *target = word_value(words, json_array_size(words) - 1);

	for (size_t i = 0; i + 1 < json_array_size(words); i++) {
		const char *source = word_value(words, i);

		if (startswith(source, "--") || (from && !other))
			continue;
		workspace_place(&s->workspace, source,
				step_word(step, "--parents") ? text("%s/%s", target, source) :
							       target,
				other ? &other->workspace : NULL);
		if (other && holds_packages(other, path_resolve("/", source))) {
			environment_import(&s->environment, &other->environment);
			j_add_once(s->package_directories,
				   path_resolve(s->workspace.directory, target));
		}
	}
}

/* Makes the files of a --mount=type=bind visible for the duration of its RUN. */
static void read_mount(const struct builder *b, struct stage_state *s, const json_t *flag)
{
	json_auto_t *fields = j_split(startswith(j_str(flag, "value"), "--mount="), ",");
	const struct stage_state *other = stage_at(b, j_int(flag, "stage"));
	const char *source = ".", *target = NULL;

	J_FOREACH_STR(field, fields) {
		if (in_globs("type=*", field) && !streq(field, "type=bind"))
			return;
		if (in_globs("source=*,src=*", field))
			source = strchr(field, '=') + 1;
		if (in_globs("target=*,dst=*,destination=*", field))
			target = strchr(field, '=') + 1;
	}
	if (target)
		workspace_place(&s->shell_workspace, source, target,
				other ? &other->workspace : NULL);
}

static void begin_shell(const struct builder *b, struct stage_state *s, const json_t *step)
{
	s->shell_workspace = s->workspace;
	s->activated = NULL;
	s->shell_variables = pool_json(json_copy(s->variables));
	J_FOREACH(flag, j_get(step, "flags"))
		read_mount(b, s, flag);
}

static void note_virtual_environment(struct stage_state *s, const json_t *step)
{
	const json_t *words = j_get(step, "words");
	const char *last = word_value(words, json_array_size(words) - 1);

	if (!in_globs("python*,uv,virtualenv", step_program(step)) ||
	    !step_word(step, "venv,virtualenv") || step_word(step, "install"))
		return;
	s->environment.shadowed = !step_word(step, "--system-site-packages");
	j_add_once(s->package_directories, path_resolve(s->shell_workspace.directory, last));
	J_FOREACH(word, words) {
		const char *value = j_str(word, "value");

		if (in_globs("3.[0-9]*,python3.[0-9]*,--python=3.[0-9]*", path_name(value)))
			s->python = cuda_release(strstr(path_name(value), "3."));
	}
}

static void note_pip_config(struct stage_state *s, const json_t *step)
{
	const json_t *words = j_get(step, "words");

	J_FOREACH(word, words) {
		const json_t *value = json_array_get(words, J_INDEX(word) + 2);
		const char *key = word_value(words, J_INDEX(word) + 1);

		if (j_is(word, "value", "set") && value && in_globs("global.*,install.*", key))
			json_object_set(s->pip_config, strchr(key, '.') + 1,
					j_true(value, "open") || j_true(step, "conditional") ?
						json_false() :
						j_get(value, "value"));
	}
}

static void note_hidden_install(struct stage_state *s, const json_t *step)
{
	environment_note_unread(
		&s->environment,
		(struct requirement){ text("the command on line %s", j_show(step, "line")),
				      .line = j_int(step, "line") });
}

/*
 * True if a script may install Python packages. A script in the build context is searched for
 * install commands. For any other script, only its name is considered.
 */
static bool script_may_install(const struct stage_state *s, const json_t *step)
{
	const char *name = j_str(step_word(step, "*.sh"), "value");
	const char *content = name ? workspace_file(&s->shell_workspace, name).content : NULL;
	bool named = step_word(step, "*install*,*setup*");

	if (!content)
		return named;
	return in_globs(INSTALL_COMMANDS, content) ||
	       (named && in_globs("*.sh*,*python*", content));
}

/* True if the step runs an install command through a wrapper such as timeout or su. */
static bool wraps_install(const json_t *step)
{
	json_auto_t *values = json_array();

	J_FOREACH(word, j_get(step, "words"))
		j_add_str(values, j_str(word, "value"));
	return !in_words("echo printf sed grep", step_program(step)) &&
	       in_globs(INSTALL_COMMANDS, j_join(values, " "));
}

static void note_package_directories(struct stage_state *s, const json_t *step,
				     const struct install *install)
{
	const struct command_line line =
		command_line_parse(j_get(step, "words"), 1, &installer_syntax);
	const struct argument *prefix = command_line_last(line, "--target --prefix --root");
	const char *own = either(j_str(install->context.env, "UV_PROJECT_ENVIRONMENT"), ".venv");

	if (prefix || install->syncs)
		j_add_once(s->package_directories, path_resolve(s->shell_workspace.directory,
								prefix ? prefix->value : own));
}

static void apply_install(const struct builder *b, struct stage_state *s, const json_t *step,
			  const struct install *install)
{
	struct package *torch = &s->environment.stack.torch;
	const struct package before = *torch;

	s->environment.shadowed |=
		install->installer == INSTALLER_CONDA && step_word(step, "create");
	environment_apply(&s->environment, install, j_true(step, "conditional"), b->site);
	note_package_directories(s, step, install);
	if (torch->name &&
	    (torch->line != before.line || torch->file != before.file ||
	     !streq(package_title(torch), before.name ? package_title(&before) : NULL))) {
		s->torch_target =
			install_target(step, install, s->activated,
				       environment_on_path(s->path, s->package_directories));
		if (install->installer == INSTALLER_PIP && !s->other_python && !torch->doubt &&
		    !s->without_wheel.python && lacks_wheel_for("torch", torch->version, s->python))
			s->without_wheel = (struct missing_wheel){ torch->version, s->python,
								   j_int(step, "line") };
		j_set_str(s->torch_by_target, s->torch_target, package_title(torch));
	}
}

/*
 * Marks the PyTorch version as uncertain if another Python environment has a different PyTorch,
 * because the engine may run in that environment.
 */
static void doubt_among_environments(struct stage_state *s)
{
	struct package *torch = &s->environment.stack.torch;
	const char *in_use = environment_on_path(s->path, s->package_directories), *target;
	json_t *title;

	if (!torch->name || (streq(s->torch_target, in_use) && !streq(in_use, SYSTEM_PYTHON)))
		return;
	json_object_foreach(s->torch_by_target, target, title)
		if (!streq(target, s->torch_target) && !j_is(title, "", package_title(torch)))
			torch->doubt =
				either(torch->doubt, text("%s has %s, and the engine may run there",
							  target, j_str(title, "")));
}

/* True if the step runs make, and the Makefile in the build context has install commands. */
static bool make_may_install(const struct stage_state *s, const json_t *step)
{
	return streq(step_program(step), "make") &&
	       in_globs(INSTALL_COMMANDS, workspace_file(&s->shell_workspace, "Makefile").content);
}

static void read_command(const struct builder *b, struct stage_state *s, const json_t *step)
{
	json_t *variables = j_count(step, "words") > 0 ? pool_json(json_copy(s->shell_variables)) :
							 s->shell_variables;

	J_FOREACH(word, j_get(step, "assignments"))
		script_assign(variables, word);

	const struct install *install = install_of_step(
		step,
		(struct install_context){
			s->shell_workspace,
			variables,
			s->pip_config,
			{ either(j_str(b->site->census, "host.machine"), "x86_64"), s->python } });
	if (install) {
		apply_install(b, s, step, install);
		return;
	}
	if (streq(step_program(step), "deactivate"))
		s->activated = NULL;
	s->activated = either(activated_by(step, s->shell_workspace.directory), s->activated);

	/* A change of directory lasts only until the end of the RUN, but written files remain. */
	struct workspace lasting = s->workspace;
	lasting.directory = s->shell_workspace.directory;
	workspace_note_command(&lasting, step);
	workspace_note_command(&s->shell_workspace, step);
	s->workspace.latest = lasting.latest;

	note_virtual_environment(s, step);
	if (step_runs_installer(step))
		note_pip_config(s, step);
	else if (wraps_install(step) || make_may_install(s, step) ||
		 (step_is_opaque(step) && script_may_install(s, step)))
		note_hidden_install(s, step);
	else if (step_word(step, "*cudnn*,cuda-*,*cublas*"))
		s->environment.cuda_wheels = true;
}

static void read_step(const struct builder *b, struct stage_state *s, const json_t *step)
{
	const char *instruction = j_str(step, "instruction");
	const char *first = word_value(j_get(step, "words"), 0);

	note_configuration(s, step);
	s->other_python |= step_word(step, OTHER_PYTHONS) != NULL;
	if (in_words("COPY ADD", instruction))
		read_copy(b, s, step);
	if (streq(instruction, "WORKDIR") && first)
		s->workspace.directory = path_resolve(s->workspace.directory, first);
	if (in_words("ENV ARG", instruction))
		J_FOREACH(word, j_get(step, "assignments")) {
			script_assign(s->variables, word);
			if (streq(instruction, "ENV"))
				script_assign(s->environment.stack.env, word);
			s->path = either(startswith(j_str(word, "value"), "PATH="), s->path);
		}
	if (j_get(step, "flags"))
		begin_shell(b, s, step);
	if (streq(instruction, "RUN"))
		read_command(b, s, step);
}

/*
 * Treats "uv run" in CMD or ENTRYPOINT as an install, because it syncs the environment with the
 * project each time the container starts.
 */
static void read_start_command(const struct builder *b, struct stage_state *s, const json_t *stage)
{
	J_FOREACH(step, j_get(stage, "steps"))
		if (in_words("CMD ENTRYPOINT", j_str(step, "instruction")) &&
		    streq(path_name(word_value(j_get(step, "words"), 0)), "uv")) {
			begin_shell(b, s, step);
			read_command(b, s, step);
		}
}

/*
 * If the last stage has no framework, takes the frameworks of another stage and marks them as
 * uncertain. They may have been copied from a directory that is not recognized.
 */
static void import_unseen(const struct builder *b, struct environment *last, const json_t *stages)
{
	struct stack *stack = &last->stack;

	J_FOREACH(stage, stages) {
		const struct environment *other = &b->stages[j_int(stage, "index")]->environment;

		if (stack_has_python(stack) || !stack_has_python(&other->stack) ||
		    (other->stack.torch.line == 0 && other->stack.onnx.line == 0))
			continue;
		environment_import(last, other);
		stack->torch.doubt = stack->onnx.doubt =
			"another stage installs it, and no COPY of it into the last stage was found";
	}
}

struct stack stack_of_recipe(const json_t *stages, const json_t *last_base, const json_t *files,
			     const struct site *site)
{
	const char *base = j_str(last_base, "base");
	struct builder b = { site, files };
	struct environment last = environment_of_base(base, site);
	struct missing_wheel without_wheel = { 0 };
	struct package *packages[] = { &last.stack.torch, &last.stack.onnx, &last.stack.ggml };

	J_FOREACH(stage, stages) {
		struct stage_state *state = begin_stage(&b, stage);

		J_FOREACH(step, j_get(stage, "steps"))
			read_step(&b, state, step);
		if (J_INDEX(stage) + 1 == json_array_size(stages))
			read_start_command(&b, state, stage);
		doubt_among_environments(state);
		b.stages[j_int(stage, "index")] = state;
		last = state->environment;
		without_wheel = without_wheel.python ? without_wheel : state->without_wheel;
	}
	import_unseen(&b, &last, stages);
	last.stack.without_wheel = without_wheel;
	last.stack.evidence = FROM_RECIPE;
	last.stack.source = "the Containerfile";
	FOREACH_ROW(package, packages)
		(*package)->line = (*package)->line ?: j_int(last_base, "line");
	last.stack.libraries_known = !last.cuda_wheels && !last.stack.unread.name && base &&
				     is_plain_base(image_short_name(base));
	return last.stack;
}
