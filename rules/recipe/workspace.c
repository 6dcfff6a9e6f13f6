#include "rules/recipe/workspace.h"

#include <fnmatch.h>

#include "lib/formats/command-line.h"
#include "lib/formats/shell/script.h"
#include "lib/path.h"
#include "rules/image/stage.h"

#define INSTALL_FILES "*.txt,*.in,*.toml,*.lock,*setup.py"
#define WRITERS "sed perl mv cp ln tee curl wget pip-compile uv poetry"
/* Limits the work of one lookup, which branches at every copy from another stage. */
#define PLACEMENTS_MAX 1024

void workspace_place(struct workspace *workspace, const char *source, const char *target,
		     const struct workspace *from)
{
	workspace->latest =
		POOL_NEW(struct copied_files, source ? path_resolve("/", source) : NULL,
			 path_resolve(workspace->directory, target), from, workspace->latest);
}

static void note_clone(struct workspace *workspace, const json_t *words)
{
	static const struct command_syntax syntax = {
		.valued = "-b --branch --depth -c --config -o --origin -j --jobs --filter",
	};
	const struct command_line line = command_line_parse(words, 2, &syntax);
	const char *url = NULL, *target = NULL;

	FOREACH_ITEM(argument, line.arguments)
		if (argument_is_operand(argument))
			*(url ? &target : &url) = argument->value;
	if (!url)
		return;

	const char *name = path_name(path_resolve("/", url));
	workspace_place(
		workspace, NULL,
		target ?: text("%.*s", (int)strlen(name) - 4 * endswith(name, ".git"), name), NULL);
}

void workspace_note_command(struct workspace *workspace, const json_t *step)
{
	const struct script_operands operands = script_operands(step);
	const char *program = step_program(step);
	const char *first = j_str(json_array_get(operands.words, 1), "value");
	const char *last =
		j_str(json_array_get(operands.words, json_array_size(operands.words) - 1), "value");

	if (streq(program, "cd") && first)
		workspace->directory = path_resolve(workspace->directory, first);
	if (streq(program, "git") && streq(first, "clone"))
		note_clone(workspace, operands.words);
	J_FOREACH_STR(output, operands.outputs)
		if (in_globs(INSTALL_FILES, output))
			workspace_place(workspace, NULL, output, NULL);
	if (in_words("cp mv", program) && json_array_size(operands.words) == 3 &&
	    !j_true(step, "conditional") && in_globs(INSTALL_FILES, first)) {
		workspace_place(workspace, path_resolve(workspace->directory, first), last,
				pool_copy(workspace, sizeof(*workspace)));
		return;
	}
	if (!in_words(WRITERS, program) ||
	    (in_words("sed perl", program) && !step_word(step, "-*i*,--in-place*")))
		return;
	J_FOREACH(word, operands.words) {
		const char *s = j_str(word, "value");

		if (in_globs(INSTALL_FILES, s) && (s == last || !in_words("mv cp ln", program)))
			workspace_place(workspace, NULL, s, NULL);
	}
}

static struct context_file in_context(const json_t *files, const char *path)
{
	const char *prefix = json_string_value(json_object_get(files, "."));
	const char *key = text("%s%s", either(prefix, ""), path + 1);

	return (struct context_file){ key, json_string_value(json_object_get(files, key)) };
}

/*
 * Returns the source path of a copied file, assuming that the source is a file or a glob of files.
 */
static const char *source_as_file(const struct copied_files *placement, const char *below)
{
	if (!*below)
		return placement->source;
	return fnmatch(path_name(placement->source), below, FNM_PATHNAME) == 0 ?
		       path_resolve(path_parent(placement->source), below) :
		       NULL;
}

static struct context_file find(const struct workspace *workspace, const char *path, int *budget)
{
	for (const struct copied_files *p = workspace->latest; p && --*budget > 0; p = p->earlier) {
		const char *below = path_below(p->target, path);

		if (!below)
			continue;
		if (!p->source)
			break;

		const char *sources[] = { source_as_file(p, below),
					  path_resolve(p->source, below) };
		FOREACH_ROW(source, sources) {
			if (!*source)
				continue;

			struct context_file file = p->from ? find(p->from, *source, budget) :
							     in_context(workspace->files, *source);
			if (file.content)
				return file;
		}
	}
	return (struct context_file){ 0 };
}

struct context_file workspace_file(const struct workspace *workspace, const char *path)
{
	int budget = PLACEMENTS_MAX;

	/*
	 * An excerpt of a Containerfile may lack its COPY, so look in the build context directly.
	 */
	if (!workspace->latest)
		return in_context(workspace->files, path_resolve("/", path));
	return find(workspace, path_resolve(workspace->directory, path), &budget);
}

int64_t context_file_line(struct context_file file, const char *part)
{
	const char *at = strstr(file.content, part);
	int64_t line = 1;

	for (const char *s = file.content; at && s < at; s++)
		line += *s == '\n';
	return line;
}
