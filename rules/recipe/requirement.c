#include "rules/recipe/requirement.h"

#include "lib/formats/requirement.h"
#include "rules/recipe/project.h"

#define NESTING_MAX 8
#define SOURCE_ARCHIVES "*://*,*.zip,*.tar.gz,*.tgz"

const struct command_syntax installer_syntax = {
	.valued =
		"--requirement --index-url --default-index --index --torch-backend "
		"--extra-index-url --find-links --file --extra --constraint --override --editable "
		"--target --prefix --python --root --timeout --default-timeout --retries "
		"--trusted-host --cache-dir --only-binary --no-binary --index-strategy --name "
		"--channel --group --no-group --only-group --no-extra --progress-bar "
		"--root-user-action --config-settings --upgrade-package --reinstall-package "
		"--upgrade-strategy --use-deprecated --use-feature --link-mode --project "
		"--directory --package --no-install-package --prerelease --resolution "
		"--exclude-newer --excludes --proxy --cert --src --log --platform "
		"--python-version --python-platform --python-preference --resume-retries "
		"--no-build-isolation-package --allow-insecure-host --build-constraint --hash "
		"--with --without --only --config-file",
	.aliases =
		"-r=--requirement --requirements=--requirement -i=--index-url -f=--find-links "
		"-c=--constraint --constraints=--constraint --overrides=--override "
		"-e=--editable -t=--target -p=--python -n=--name -C=--config-settings "
		"-P=--upgrade-package -U=--upgrade -I=--reinstall --ignore-installed=--reinstall "
		"--force-reinstall=--reinstall --no-dependencies=--no-deps -E=--extra "
		"--extras=--extra --exclude=--excludes",
};

/* A wheel's file name is NAME-VERSION-TAGS.whl, and in a URL the + of its version is escaped. */
static const char *wheel_requirement(const char *url)
{
	json_auto_t *parts = j_split(path_name(url), "-");
	const char *version = either(j_at(parts, 1), ""), *escaped = strcasestr(version, "%2B");

	if (escaped)
		version =
			text("%.*s+%s", (int)(escaped - version), version, escaped + strlen("%2B"));
	return text("%s==%s", either(j_at(parts, 0), ""), version);
}

static const char *without_marker(const char *written)
{
	return strip(text("%.*s", (int)strcspn(written, ";"), written));
}

static bool is_wheel(const char *s)
{
	return in_globs("*.whl,*.whl#*,*.whl\\?*", s);
}

struct requirement *requirement_parse(const char *written)
{
	const char *whole = without_marker(written), *url = is_wheel(whole) ? whole : NULL;
	const char *s = requirement_without_marker(url ? wheel_requirement(url) : whole);
	struct requirement *r = POOL_NEW(struct requirement, requirement_name(s), .origin = url);
	const char *rest = s + strlen(r->name);
	const char *extras = text("%.*s", *rest == '[' ? (int)strcspn(rest, "]") : 0, rest);
	json_auto_t *names = j_split(extras, "[,"), *clauses = json_array();

	r->extras = pool_json(json_array());
	J_FOREACH_STR(extra, names)
		j_add_str(r->extras, requirement_name(extra));
	rest += strlen(extras);
	rest += *rest == ']';

	json_auto_t *parts = j_split(*rest == '@' ? NULL : rest, ",");
	J_FOREACH_STR(part, parts) {
		const char *local = strchr(part, '+');

		r->local = local ? lower_case(local + 1) : r->local;
		j_add_str(clauses, text("%.*s", (int)strcspn(part, "+"), part));
	}
	r->specifiers = j_join(clauses, ",");
	return r;
}

const char *requirement_pin(const struct requirement *requirement)
{
	json_auto_t *clauses = j_split(requirement->specifiers, ",");

	J_FOREACH_STR(clause, clauses)
		if (startswith(clause, "==") && !contains(clause, "*"))
			return pool_string(clause + strspn(clause, "="));
	return NULL;
}

bool requirement_has_cap(const struct requirement *requirement)
{
	return strpbrk(requirement->specifiers, "<~*");
}

const struct requirement *requirements_find(struct requirements list, const char *name)
{
	FOREACH_ITEM(r, list)
		if (streq(r->name, name))
			return r;
	return NULL;
}

void reader_give_up(const struct reader *reader, const char *what, bool may_set_options)
{
	if (!reader->install->unread.name)
		reader->install->unread =
			(struct requirement){ pool_string(what), .file = reader->file,
					      .line = reader->line };
	reader->install->options_unread |= may_set_options;
}

/* Names a URL by its last component, which leaves out any credentials. */
static const char *source_title(const char *url)
{
	const char *name = path_name(text("%.*s", (int)strcspn(url, "?#"), url));

	return text("the source of %.*s", (int)strcspn(name, "@"), name);
}

void reader_add(const struct reader *reader, const char *written, bool open)
{
	struct marker_environment markers = reader->install->context.markers;
	const char *marker = strchr(written, ';'), *whole = without_marker(written);
	const char *start = text("%.*s", (int)strcspn(whole, "[@"), whole);
	struct requirement *r = requirement_parse(written);

	markers.extras = reader->extras;

	enum truth holds = marker_holds(marker ? marker + 1 : NULL, markers);
	if (!*whole)
		return;
	if (holds == TRUTH_NO) {
		/*
		 * An override replaces the other requirements on its package, even when its marker
		 * is false.
		 */
		if (reader->list == &reader->install->overrides)
			LIST_APPEND(*reader->list, POOL_NEW(struct requirement, r->name));
		return;
	}
	if (!r->origin && !open && !in_globs(SOURCE_ARCHIVES, whole) && in_globs(".*,*/*", start)) {
		project_add(reader, start, requirement_parse(whole + strlen(start))->extras);
		return;
	}
	if (!r->origin && in_globs(SOURCE_ARCHIVES, whole)) {
		/*
		 * With --no-deps, only the source of a framework itself can change the framework.
		 */
		if (!reader->install->no_dependencies ||
		    in_globs("*/pytorch/pytorch*,*onnxruntime*", whole))
			reader_give_up(reader, source_title(whole), false);
		r->open = true;
	} else if (!made_of(r->name, "-")) {
		reader_give_up(reader, path_name(whole), open);
	}
	r->open |= open;
	r->uncertain = holds == TRUTH_MAYBE;
	r->file = reader->file;
	r->line = reader->line;
	if (made_of(r->name, "-"))
		LIST_APPEND(*reader->list, r);
}

void reader_add_index(const struct reader *reader, const char *option, const char *url)
{
	enum index_role role = streq(option, "--find-links") ? INDEX_LINKS : INDEX_EXTRA;

	if (in_words("--index-url --default-index", option))
		role = INDEX_DEFAULT;
	LIST_APPEND(reader->install->indexes,
		    POOL_NEW(struct index, pool_string(url), role, reader->setting, option));
}

void reader_add_argument(const struct reader *reader, const struct argument *argument, bool open)
{
	struct install *install = reader->install;
	const char *option = argument->name, *value = argument->value;
	struct reader inner = *reader;

	if (streq(option, "--constraint"))
		inner.list = &install->constraints;
	else if (streq(option, "--override"))
		inner.list = &install->overrides;

	if (argument_is_operand(argument) || streq(option, "--editable"))
		reader_add(reader, value, open);
	else if (in_words("--requirement --constraint --override", option))
		reader_add_file(&inner, value);
	else if (in_words("--index-url --default-index --index --extra-index-url --find-links",
			  option))
		reader_add_index(reader, option, open ? NULL : value);
	else if (streq(option, "--no-index"))
		reader_add_index(reader, "--index-url", NULL);
}

static void add_line(const struct reader *reader, char *line)
{
	for (char *c = line; (c = strchr(c, '#')); c++)
		if (c == line || strchr(" \t", c[-1])) {
			*c = '\0';
			break;
		}
	line = strip(line);
	if (*line != '-') {
		/* Options such as --hash may follow a requirement. */
		const char *options = strstr(line, " --") ?: strchr(line, '\0');

		reader_add(reader, text("%.*s", (int)(options - line), line), contains(line, "${"));
		return;
	}

	json_auto_t *words = j_split(line, " \t\"'");
	const struct command_line parsed = command_line_parse(words, 0, &installer_syntax);
	FOREACH_ITEM(argument, parsed.arguments)
		if (!argument_is_operand(argument))
			reader_add_argument(reader, argument, contains(argument->value, "${"));
}

void reader_add_file(const struct reader *reader, const char *name)
{
	struct install *install = reader->install;
	const char *path =
		*name == '/' || !reader->directory ? name : text("%s/%s", reader->directory, name);
	const struct context_file file = workspace_file(&install->context.workspace, path);
	struct reader inner = *reader;

	if (streq(path_name(name), "pyproject.toml")) {
		project_add(reader, path_parent(path), reader->extras);
		return;
	}
	if (!file.content || in_globs("*.toml,*.py,*.cfg", name) || inner.depth++ == NESTING_MAX) {
		reader_give_up(reader, path_name(name), true);
		return;
	}
	if (j_has(install->opened, file.path))
		return;
	j_add_str(install->opened, file.path);
	inner.file = file.path;
	inner.directory = path_parent(path);
	inner.setting = SET_IN_REQUIREMENTS;

	char *rest = text("%s", either(startswith(file.content, "\ufeff"), file.content));
	for (int64_t next = 1; rest;) {
		struct buffer b;
		FILE *f = buffer_begin(&b);
		bool continued = true;

		for (inner.line = next; rest && continued; next++) {
			const char *part = strip(strsep(&rest, "\n"));

			continued = endswith(part, "\\") && *part != '#';
			fprintf(f, "%.*s ", (int)strlen(part) - continued, part);
		}
		add_line(&inner, buffer_end(&b));
	}
}
