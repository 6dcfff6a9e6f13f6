#include "rules/recipe/install.h"

#include "lib/formats/requirement.h"
#include "lib/formats/shell/script.h"
#include "lib/pattern.h"
#include "rules/framework/replacement.h"
#include "rules/framework/wheels.h"
#include "rules/recipe/dependencies.h"
#include "rules/recipe/lock.h"

#define PROGRAMS "pip,pip3*,uv,conda,mamba,micromamba,poetry,pdm,pipenv,pixi,rye,setup.py"
/* Options whose effect on the installed packages is not modeled. */
#define UNFOLLOWED_OPTIONS                                                                          \
	"--resolution --exclude-newer --excludes --package --all-packages --only-group --only-dev " \
	"--no-sources --config-file --python-platform --upgrade-strategy"

/* The installer program in a command, and its subcommand, such as "install". */
struct invocation {
	const char *program, *verb;
	bool uv_pip;
	size_t first; /* The index of the word after the program's name. */
};

static const char *word_at(const json_t *words, size_t index)
{
	return j_str(json_array_get(words, index), "value");
}

static struct invocation find_invocation(const json_t *words)
{
	struct invocation found = { 0 };

	J_FOREACH(word, words) {
		const char *name = path_name(j_str(word, "value"));
		bool wrapped = streq(found.verb, "run");

		if ((!found.program || wrapped) && in_globs(PROGRAMS, name))
			found = (struct invocation){ name, .first = J_INDEX(word) + 1 };
		else if (!found.program && !in_globs("python*,-*,*PYTHON*", name))
			break;
		else if (streq(found.program, "uv") && !found.verb && streq(name, "pip"))
			found.uv_pip = true;
		else if (found.program && !found.verb &&
			 in_words(
				 "install uninstall sync add create update develop run config tool "
				 "self python venv export compile wheel download",
				 name))
			found.verb = name;
	}
	return found;
}

bool step_runs_installer(const json_t *step)
{
	return j_is(step, "instruction", "RUN") && find_invocation(j_get(step, "words")).program;
}

static bool has_option(struct command_line line, const char *names)
{
	FOREACH_ITEM(argument, line.arguments)
		if (in_words(names, argument->name))
			return true;
	return false;
}

/* uv's switches can also be set by environment variables, such as UV_FROZEN for --frozen. */
static bool has_switch(const struct install *install, struct command_line line, const char *option,
		       const char *variable)
{
	return has_option(line, option) ||
	       in_words("1 true", j_str(install->context.env, variable));
}

static void set_torch_backend(struct install *install, const char *backend)
{
	install->torch_index = POOL_NEW(struct index, backend && !streq(backend, "auto") ?
							      index_of_flavor("torch", backend) :
							      NULL);
}

static void read_option(const struct reader *reader, const struct argument *argument, bool open)
{
	struct install *install = reader->install;
	const char *option = argument->name, *value = argument->value;

	if (streq(option, "--torch-backend") && !install->syncs)
		set_torch_backend(install, open ? NULL : value);
	else if (streq(option, "--index-strategy"))
		install->strategy = value;
	else if (streq(option, "--upgrade-package"))
		j_add_str(install->upgraded, requirement_name(value));
	else if (streq(option, "--reinstall-package"))
		j_add_str(install->reinstalled, requirement_name(value));
	else if (in_words(UNFOLLOWED_OPTIONS, option) ||
		 (open && in_words("--extra --group", option)) ||
		 (streq(option, "--group") && !install->syncs) ||
		 (streq(option, "--no-config") && install->syncs))
		reader_give_up(reader, text("the effect of %s", option), true);
	else if (install->syncs && argument_is_operand(argument))
		reader_give_up(reader, text("the argument %s", path_name(value)), true);
	else
		reader_add_argument(reader, argument, open);
}

/*
 * Applies an environment or pip config value as the equivalent option. It may hold several values.
 */
static void read_setting(const struct reader *reader, const char *option, const json_t *value)
{
	json_auto_t *words =
		j_split(json_is_false(value) ? "?" : json_string_value(value), " \t\n");

	J_FOREACH_STR(word, words)
		read_option(reader, &(struct argument){ option, .value = pool_string(word) },
			    json_is_false(value));
}

static void read_environment(const struct reader *outer)
{
	static const struct {
		const char *option, *pip, *uv;
	} settings[] = {
		{ "--index-url", "PIP_INDEX_URL", "UV_INDEX_URL" },
		{ "--extra-index-url", "PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL" },
		{ "--find-links", "PIP_FIND_LINKS", "UV_FIND_LINKS" },
		{ "--constraint", "PIP_CONSTRAINT", "UV_CONSTRAINT" },
		{ "--default-index", NULL, "UV_DEFAULT_INDEX" },
		{ "--index", NULL, "UV_INDEX" },
		{ "--index-strategy", NULL, "UV_INDEX_STRATEGY" },
		{ "--override", NULL, "UV_OVERRIDE" },
		{ "--torch-backend", NULL, "UV_TORCH_BACKEND" },
	};
	const struct install_context *context = &outer->install->context;
	bool uv = outer->install->installer == INSTALLER_UV;
	struct reader reader = *outer;

	reader.setting = SET_IN_ENVIRONMENT;
	FOREACH_ROW(row, settings) {
		const json_t *value = json_object_get(context->env, uv ? row->uv : row->pip);

		if (!value && !uv)
			value = json_object_get(context->pip_config, row->option + 2);
		read_setting(&reader, row->option, value);
	}
}

/* Reads the arguments after the verb. */
static void read_arguments(const struct reader *outer, const json_t *words,
			   struct command_line line, const char *verb)
{
	struct reader reader = *outer;
	bool past_verb = false;

	FOREACH_ITEM(argument, line.arguments) {
		bool operand = argument_is_operand(argument);

		if (operand && !past_verb) {
			past_verb = streq(argument->value, verb);
			continue;
		}
		reader.line = j_int(json_array_get(words, argument->first), "line");
		/* The operands of "uv pip sync" are requirements files. */
		if (operand && streq(verb, "sync") && !reader.install->syncs)
			reader_add_file(&reader, argument->value);
		else
			read_option(&reader, argument,
				    j_true(json_array_get(words, argument->last), "open"));
	}
}

/* PyTorch's conda builds for pytorch-cuda=12.1 support the same GPUs as its cu121 wheels. */
static const char *conda_flavor(const char *specifier)
{
	const char *release = specifier + strspn(specifier, "=");

	return matches_pattern("[0-9]{2}\\.[0-9]", release) ?
		       text("cu%.2s%c", release, release[3]) :
		       "cuda";
}

/* Reads a conda install. Packages such as cpuonly and pytorch-cuda select the PyTorch build. */
static void read_conda(const struct reader *outer, const json_t *words, struct command_line line)
{
	struct install *install = outer->install;
	struct reader reader = *outer;
	const char *flavor = NULL;

	FOREACH_ITEM(argument, line.arguments) {
		const char *s = argument->value, *channel = strstr(s, "::");

		reader.line = j_int(json_array_get(words, argument->first), "line");
		s = channel ? channel + strlen("::") : s;
		if (in_words("--find-links --file", argument->name))
			reader_give_up(&reader, path_name(s), true);
		if (!argument_is_operand(argument) ||
		    in_words("install uninstall create env update", s))
			continue;

		const char *name = requirement_name(s), *rest = s + strlen(name);
		if (in_words("cpuonly pytorch-cpu", name))
			flavor = "cpu";
		else if (in_words("pytorch-cuda pytorch-gpu", name))
			flavor = conda_flavor(rest);
		if (in_globs("=[0-9]*", rest))
			rest = text("==%.*s.*", (int)strspn(rest + 1, "0123456789."), rest + 1);
		reader_add(&reader,
			   text("%s%s",
				in_words("pytorch pytorch-cpu pytorch-gpu", name) ? "torch" : name,
				rest),
			   streq(name, "onnxruntime") ||
				   j_true(json_array_get(words, argument->last), "open"));
	}
	install->torch_index = POOL_NEW(struct index, flavor);
}

/* Without --frozen, uv keeps a locked version only while the project still allows it. */
static void check_lock_is_current(const struct reader *reader, const struct install *unlocked)
{
	FOREACH_ITEM(wanted, unlocked->requirements) {
		const struct requirement *locked = requirements_find(*reader->list, wanted->name);
		const struct index *index =
			streq(wanted->name, "torch") ? unlocked->torch_index : NULL;

		if (!is_framework(wanted->name) || wanted->uncertain ||
		    requirements_find(reader->install->overrides, wanted->name))
			continue;
		if (!locked ||
		    !requirement_allows(wanted->specifiers, either(requirement_pin(locked), "")) ||
		    (wanted->local && !streq(wanted->local, locked->local)) ||
		    (index && index->url && !streq(index->url, locked->origin)))
			reader_give_up(reader, "the replacement for the outdated uv.lock", true);
	}
}

static void read_uv_project(const struct reader *reader, struct project project,
			    struct command_line line)
{
	struct install *install = reader->install;
	const struct selection selection = project_select(install, project, line);
	bool frozen = has_switch(install, line, "--frozen", "UV_FROZEN");
	struct install unlocked = { install->context, INSTALLER_UV,
				    .opened = pool_json(json_array()) };

	if (install->upgrades || !lock_add_uv(reader, project, selection)) {
		if (frozen || has_switch(install, line, "--locked", "UV_LOCKED"))
			reader_give_up(reader, "uv.lock", true);
		else
			project_add_selected(reader, project, selection);
		J_FOREACH_STR(name, selection.skipped)
			LIST_APPEND(install->overrides,
				    POOL_NEW(struct requirement, pool_string(name)));
	} else if (!frozen && json_array_size(selection.skipped) == 0) {
		project_add_selected(&(struct reader){ &unlocked, &unlocked.requirements }, project,
				     selection);
		check_lock_is_current(reader, &unlocked);
	}
}

static void read_poetry(const struct reader *reader, struct project project,
			struct command_line line)
{
	if (!lock_add_poetry(reader, project, project_select(reader->install, project, line)))
		reader_give_up(reader, "poetry.lock", true);
}

static enum installer installer_of(const char *program)
{
	if (in_globs("conda,*mamba", program))
		return INSTALLER_CONDA;
	if (streq(program, "poetry"))
		return INSTALLER_POETRY;
	return streq(program, "uv") ? INSTALLER_UV : INSTALLER_PIP;
}

/* The options of "uv run" end at the command that it runs. */
static struct command_line parse_arguments(const json_t *words, struct invocation invocation)
{
	struct command_syntax syntax = installer_syntax;
	size_t first = invocation.first;

	syntax.stops_at_operand = streq(invocation.verb, "run");
	while (syntax.stops_at_operand && word_at(words, first) &&
	       !streq(word_at(words, first - 1), "run"))
		first++;
	return command_line_parse(words, first, &syntax);
}

static void read_switches(struct install *install, struct invocation invocation,
			  struct command_line line)
{
	const struct argument *python = command_line_last(line, "--python");
	bool runs = streq(invocation.verb, "run");

	install->removes = streq(invocation.verb, "uninstall");
	install->no_dependencies = has_option(line, "--no-deps") ||
				   (invocation.uv_pip && streq(invocation.verb, "sync"));
	install->upgrades = has_option(line, "--upgrade");
	install->reinstalls = has_option(line, "--reinstall");
	install->syncs = install->installer == INSTALLER_POETRY ||
			 (install->installer == INSTALLER_UV && !invocation.uv_pip);
	install->prunes = streq(invocation.verb, "sync") && !has_option(line, "--inexact");
	install->optional = runs || has_option(line, "--target --prefix --root");
	if (python && in_globs("3.[0-9]*", python->value))
		install->context.markers.python = cuda_release(python->value);
}

struct install *install_of_step(const json_t *step, struct install_context context)
{
	const json_t *words = script_operands(step).words;
	const struct invocation invocation = find_invocation(words);
	bool runs = streq(invocation.program, "uv") && streq(invocation.verb, "run");

	if (!runs && !in_words("install uninstall sync add create update develop", invocation.verb))
		return NULL;

	const struct command_line line = parse_arguments(words, invocation);
	const struct argument *directory = command_line_last(line, "--project --directory");
	struct install *install =
		POOL_NEW(struct install, context, installer_of(invocation.program),
			 .upgraded = pool_json(json_array()),
			 .reinstalled = pool_json(json_array()), .opened = pool_json(json_array()));
	const struct project project = project_open(install, directory ? directory->value : ".");
	struct reader reader = { install, &install->requirements, .line = j_int(step, "line"),
				 .setting = SET_IN_COMMAND };

	if (has_option(line, "--dry-run --only-root") ||
	    (runs && (!project.document || has_option(line, "--no-project") ||
		      has_switch(install, line, "--no-sync", "UV_NO_SYNC"))))
		return NULL;
	read_switches(install, invocation, line);
	reader.extras = project_select(install, project, line).extras;
	if (in_words("pdm pipenv pixi rye", invocation.program)) {
		reader_give_up(&reader, text("the %s command", invocation.program), true);
	} else if (streq(invocation.program, "setup.py")) {
		project_add(&reader, path_parent(word_at(words, invocation.first - 1)), NULL);
	} else if (install->installer == INSTALLER_CONDA) {
		read_conda(&reader, words, line);
	} else if (install->installer == INSTALLER_POETRY) {
		read_poetry(&reader, project, line);
		if (in_words("add update", invocation.verb))
			reader_give_up(&reader, text("the effect of poetry %s", invocation.verb),
				       true);
	} else {
		if (install->installer == INSTALLER_UV && !has_option(line, "--no-config"))
			project_add_uv_settings(&reader, project);
		if (!install->removes)
			read_environment(&reader);
		read_arguments(&reader, words, line, invocation.verb);
		if (install->syncs)
			read_uv_project(&reader, project, line);
	}
	return install;
}
