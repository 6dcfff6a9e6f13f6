#include "rules/framework/install.h"

#include "lib/formats/command-line.h"
#include "lib/formats/toml.h"
#include "lib/number.h"
#include "rules/framework/wheels.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789._-"
#define FLAVORS "cu[0-9][0-9][0-9],rocm[0-9]*,cpu,xpu"
#define NESTING_MAX 4

/* The options of pip, uv and conda that take a value. */
static const struct command_syntax installer_syntax = {
	.valued =
		"-r --requirement --requirements -i --index-url --default-index --index "
		"--torch-backend --extra-index-url -f --find-links --file --extra -c --constraint "
		"-t --target --prefix --python -p --root --timeout --default-timeout --retries "
		"--trusted-host --cache-dir --only-binary --no-binary --index-strategy -n --name "
		"--channel --group --progress-bar --root-user-action -C --config-settings",
};

struct reader {
	struct install *install;
	const struct recipe_files *files;
	const json_t *census;
	json_t *extras;
	json_t *opened; /* The requirements files that this install has read, each only once. */
	bool uv, conda;
	int depth;
	const char *file;
	int64_t line;
};

/* The "cu128" in ".../whl/cu128/" or in "torch-2.8.0%2Bcu128-cp311-....whl"; else NULL. */
static const char *flavor_in(const char *url)
{
	json_auto_t *parts = j_split(url, "/+-");

	J_FOREACH_STR(part, parts) {
		const char *escaped = strcasestr(part, "%2B");

		part = escaped ? escaped + strlen("%2B") : part;
		if (in_globs(FLAVORS, part))
			return pool_string(part);
	}
	return NULL;
}

/* Only markers about the system and the processor are followed. */
static bool marker_excludes(const char *marker, const json_t *census)
{
	const char *machine = either(j_str(census, "host.machine"), "x86_64");
	bool equal = contains(marker, "=="), mentions_own;

	if (!marker || contains(marker, " or ") || contains(marker, " and "))
		return false;
	if (contains(marker, "platform_machine"))
		mentions_own = contains(marker, machine);
	else if (contains(marker, "sys_platform") || contains(marker, "platform_system"))
		mentions_own = contains(lower_case(marker), "linux");
	else
		return false;
	return equal != mentions_own;
}

/* The last release that a list such as ">=2.1,<2.7" allows; NULL when it has no end. */
static const char *last_allowed(const char *specifiers)
{
	json_auto_t *parts = j_split(specifiers, ", ");

	J_FOREACH_STR(part, parts) {
		const char *version = version_in_name(part + strspn(part, "=<~"), "");
		int64_t minor = version ? leading_number(strchr(version, '.') + 1) : UNKNOWN;

		if (in_globs("=*,<=*,~=*.*.*", part) && version)
			return version;
		if (*part == '<' && minor > 0)
			return in_globs("*.*.[1-9]*", version) ?
				       cuda_release(version) :
				       text("%lld.%lld", (long long)leading_number(version),
					    (long long)minor - 1);
	}
	return NULL;
}

static void read_project(struct reader *r);

static void add_requirement(struct reader *r, const char *written, bool open)
{
	char *marker = text("%s", written), *whole = strip(strsep(&marker, ";"));
	const char *wheel = in_globs("*.whl,*.whl#*", whole) ? path_name(whole) : NULL;
	char *name = lower_case(
		wheel ? text("%.*s", (int)strcspn(wheel, "-"), wheel) :
			either(strstr(whole, "::") ? strstr(whole, "::") + 2 : NULL, whole));
	size_t length = strspn(name, NAME_LETTERS);
	const char *rest = text("%s", name + length), *extras = strchr(rest, ']');

	if (marker_excludes(marker, r->census))
		return;
	if (in_globs(".,./,.\\[*,./\\[*", whole)) {
		json_array_extend(r->extras, pool_json(j_split(strchr(whole, '['), "[], ")));
		read_project(r);
		return;
	}
	name[length] = '\0';
	for (char *c; (c = strpbrk(name, "._"));)
		*c = '-';

	json_auto_t *unspaced = j_split(extras ? extras + 1 : rest, " ()");
	const char *specifiers = j_join(unspaced, "");
	LIST_APPEND(r->install->requirements,
		    POOL_NEW(struct requirement, name,
			     wheel ? version_in_name(strchr(wheel, '-'), "-") :
				     last_allowed(specifiers),
			     flavor_in(wheel ? whole : strchr(specifiers, '+')),
			     open || (!wheel && startswith(specifiers, "@")),
			     contains(rest, "cuda"), r->file, r->line));
}

static void set_index(struct reader *r, const char *url, bool main, bool open)
{
	const char *flavor = flavor_in(url);

	/* Unlike pip, uv takes a package from the first index that has it. */
	if (flavor && !open && (main || r->uv))
		r->install->index = flavor;
	else if (flavor && !open)
		r->install->extra_index = flavor;
	else if (open || in_globs("*torch*,*onnx*,*rocm*,*radeon*,*jetson*,*nvidia*,auto", url))
		r->install->other_index = true;
}

static const char *find_file(const struct reader *r, const char *name, const char **ret_path)
{
	const char *path, *best = NULL;
	json_t *content;

	name = either(json_string_value(json_object_get(r->files->renamed, path_name(name))), name);
	name = either(startswith(name, "./"), name);
	json_object_foreach((json_t *)r->files->contents, path, content)
		if (endswith(text("/%s", path), text("/%s", name)) ||
		    (!best && streq(path_name(path), path_name(name)))) {
			*ret_path = path;
			best = json_string_value(content);
			if (endswith(path, name))
				break;
		}
	return best;
}

static void read_words(struct reader *r, const json_t *words, size_t first);

static void read_requirements(struct reader *outer, const char *name)
{
	struct reader r = *outer;
	const char *content = r.depth++ < NESTING_MAX ? find_file(&r, name, &r.file) : NULL;
	char *rest = content ? text("%s", either(startswith(content, "\ufeff"), content)) : NULL;

	if (!content)
		r.install->unread = name;
	else if (!j_has(r.opened, r.file))
		j_add_str(r.opened, r.file);
	else
		return;
	for (r.line = 1; rest; r.line++) {
		char *line = strip(strsep(&rest, "\n"));
		json_auto_t *words = json_array(), *parts = j_split(line, " \t");

		char *comment = strstr(line, " #");

		if (comment)
			*comment = '\0';
		J_FOREACH_STR(part, parts)
			if (*line == '-' && *part != '#')
				j_set_str(j_add_object(words), "value", part);
			else
				break;
		if (*line == '-')
			read_words(&r, words, 0);
		else if (*line && *line != '#')
			add_requirement(&r, text("%.*s", (int)strcspn(line, "\\"), line),
					contains(line, "${"));
	}
}

/* The index that [tool.uv.sources] gives PyTorch, for one of the extras that were asked for. */
static void read_uv_source(struct reader *r, const json_t *uv)
{
	json_t *sources = j_get(uv, "sources.torch");
	json_auto_t *alone = json_pack("[O*]", sources);

	J_FOREACH(source, json_is_array(sources) ? sources : alone)
		if ((!j_get(source, "extra") || j_has(r->extras, j_str(source, "extra"))) &&
		    !marker_excludes(j_str(source, "marker"), r->census)) {
			const char *url = j_str(
				j_find(j_get(uv, "index"), "name", j_str(source, "index")), "url");

			set_index(r, either(url, ""), true, !url);
			return;
		}
}

static void read_project(struct reader *outer)
{
	struct reader r = *outer;
	const char *content =
		r.depth++ < NESTING_MAX ? find_file(&r, "pyproject.toml", &r.file) : NULL;
	struct toml_error error;
	json_auto_t *project = content ? toml_parse(content, &error) : NULL, *all = json_array();

	if (!j_get(project, "project"))
		r.install->unread = "pyproject.toml";
	json_array_extend(all, j_get(project, "project.dependencies"));
	J_FOREACH_STR(extra, r.extras)
		json_array_extend(
			all,
			json_object_get(j_get(project, "project.optional-dependencies"), extra));
	J_FOREACH_STR(requirement, all) {
		const char *at = strstr(content, requirement);

		r.line = 1;
		for (const char *s = content; at && s < at; s++)
			r.line += *s == '\n';
		add_requirement(&r, requirement, false);
	}
	if (r.uv)
		read_uv_source(&r, j_get(project, "tool.uv"));
}

static void read_option(struct reader *r, const char *option, const char *value, bool open)
{
	if (in_words("-r --requirement --requirements", option) && endswith(value, ".toml"))
		read_project(r);
	else if (in_words("-r --requirement --requirements", option))
		read_requirements(r, value);
	else if (in_words("-i --index-url --default-index --index --torch-backend", option))
		set_index(r, value, true, open);
	else if (in_words("--extra-index-url -f --find-links", option) && !r->conda)
		set_index(r, value, false, open);
	else if (streq(option, "--extra"))
		j_add_str(r->extras, value);
	else if (r->conda && in_words("-f --file", option))
		r->install->unread = value;
}

static void read_words(struct reader *r, const json_t *words, size_t first)
{
	const struct command_line line = command_line_parse(words, first, &installer_syntax);

	FOREACH_ITEM(argument, line.arguments) {
		bool open = j_true(json_array_get(words, argument->last), "open");

		if (r->depth == 0)
			r->line = j_int(json_array_get(words, argument->first), "line");
		if (argument_is_operand(argument))
			add_requirement(r, argument->value, open);
		else if (argument->has_value)
			read_option(r, argument->name, argument->value, open);
		else if (streq(argument->name, "--no-deps"))
			r->install->no_dependencies = true;
		else if (in_words(
				 "-U --upgrade --force-reinstall --reinstall -I --ignore-installed",
				 argument->name))
			r->install->replaces = true;
	}
}

static void read_environment(struct reader *r, const json_t *env)
{
	static const struct {
		const char *pip, *uv;
		bool main;
	} variables[] = {
		{ "PIP_INDEX_URL", "UV_INDEX_URL", true },
		{ "PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL" },
		{ "PIP_FIND_LINKS", "UV_TORCH_BACKEND" },
	};

	FOREACH_ROW(row, variables) {
		const json_t *value = json_object_get(env, r->uv ? row->uv : row->pip);

		if (value)
			set_index(r, either(json_string_value(value), ""), row->main,
				  json_is_false(value));
	}
}

/* Conda says by other packages what its pytorch is for. */
static void translate_conda(struct install *install)
{
	FOREACH_ITEM(r, install->requirements) {
		if (in_words("cpuonly pytorch-cpu", r->name))
			install->index = "cpu";
		else if (in_words("pytorch-cuda pytorch-gpu", r->name))
			install->index = "cuda";
		if (in_words("pytorch pytorch-cpu pytorch-gpu", r->name))
			r->name = "torch";
		if (streq(r->name, "onnxruntime"))
			r->open = true;
	}
	install->other_index = !install->index;
}

const struct install *install_of_step(const json_t *step, const json_t *env,
				      const struct recipe_files *files, const json_t *census)
{
	const json_t *words = j_get(step, "words");
	json_auto_t *extras = json_array(), *opened = json_array();
	struct reader r = { POOL_NEW(struct install, .index = NULL), files, census, extras,
			    opened };
	const char *tool = NULL;

	J_FOREACH(word, words) {
		const char *name = path_name(j_str(word, "value"));

		if (!tool && in_globs("pip,pip3*,uv,conda,mamba,micromamba,poetry", name))
			tool = name;
		else if (!tool && !in_globs("python*,-m", name))
			return NULL;
		if (!tool || !in_words("install uninstall sync add create", name))
			continue;
		r.uv = streq(tool, "uv");
		r.conda = in_globs("conda,*mamba", tool);
		r.install->removes = streq(name, "uninstall");
		read_environment(&r, env);
		read_words(&r, words, J_INDEX(word) + 1);
		if (r.uv && streq(name, "sync") && r.install->requirements.n == 0)
			read_project(&r);
		if (streq(tool, "poetry"))
			r.install->unread = "Poetry's lock file";
		if (r.conda)
			translate_conda(r.install);
		return r.install;
	}
	return NULL;
}
