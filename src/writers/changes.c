#include "src/writers/changes.h"

#include <errno.h>

#include "lib/child.h"
#include "lib/file.h"
#include "lib/quote.h"
#include "lib/secret.h"
#include "lib/write.h"
#include "probes/files/variables.h"
#include "rules/container/container.h"
#include "src/output/output.h"
#include "src/saved/record.h"
#include "src/writers/directory.h"

#define DIFF_TIMEOUT 30

static const char *option_text(const json_t *change, const char *side)
{
	const char *option = text("--%s", j_show(change, "option"));

	return j_true(change, side) ? option :
				      text("%s %s", option, shell_quote(j_show(change, side)));
}

static void put_option(FILE *f, const json_t *change)
{
	if (!j_get(change, "new"))
		put_line(f, "Dropped: %s", option_text(change, "old"));
	else if (!j_get(change, "old"))
		put_line(f, "Added: %s", option_text(change, "new"));
	else
		put_line(f, "Changed: %s, which was %s", option_text(change, "new"),
			 shell_quote(j_show(change, "old")));
}

void changes_print_not_carried(FILE *f, const json_t *not_carried)
{
	J_FOREACH(entry, not_carried)
		put_line(f, "Not carried over%s: %s%s%s: %s",
			 j_true(entry, "needs_force") ? " (needs --force)" : "",
			 j_show(entry, "file"), j_get(entry, "line") ? ":" : "",
			 j_get(entry, "line") ? j_show(entry, "line") : "", j_show(entry, "what"));
}

void changes_print(FILE *f, const json_t *document, const struct request *request)
{
	const char *directory = j_show(document, "directory");
	char *diff = text("%s", either(j_str(document, "diff"), ""));
	bool dropped = false;

	FOREACH_LINE(line, diff)
		for (const char *part; (part = strsep(&line, "\t"));)
			fprintf(f, "%s%c", printable(part), line ? '\t' : '\n');
	if (j_true(document, "written"))
		put_line(f, "%s, in %s:", j_show(document, "heading"), directory);
	J_FOREACH(file, j_get(document, "files"))
		if (j_true(document, "written") && !j_is(file, "state", "removed"))
			put_line(f, "  %s", j_show(file, "name"));
	J_FOREACH(change, j_get(document, "options")) {
		put_option(f, change);
		dropped |= !j_get(change, "new");
	}
	if (dropped && !request->from)
		put_line(f, "With --from %s, an option that is not given again is kept.",
			 shell_quote(directory));
	changes_print_not_carried(f, j_get(document, "not_carried"));
	if (j_true(document, "written"))
		put_line(f, "Read and run %s; it says which steps need root.",
			 shell_quote(text("%s/" INSTALL_SCRIPT, directory)));
	else if (!j_true(document, "changed"))
		put_line(f, "Nothing in %s would change.", directory);
}

/* Returns NULL and the reason if diff(1) could not compare them. */
static const char *diff_file(const char *old, const char *new, const char *content,
			     const char **ret_problem)
{
	json_auto_t *argv =
		json_pack("[o sss o s o s oo]", j_string(either(find_in_path("diff"), "diff")),
			  "-u", "--new-file", "--label", j_string(old), "--label", j_string(old),
			  "--", j_string(old), j_string(new));

	if (write_atomic(new, content) < 0) {
		*ret_problem = strerror(errno);
		return NULL;
	}

	struct child *child =
		child_start(&(struct child_spec){ "diff", DIFF_TIMEOUT, .argv = argv });
	*ret_problem = child_wait(child);
	return child->end == CHILD_EXITED && child->code <= 1 ?
		       secret_hide_quoted(child->out.data) :
		       NULL;
}

/* A file that others cannot read may hold a secret that this run knows nothing about. */
static bool is_private(const struct generated_files *files, const char *name, const char *path)
{
	return j_has(files->private, name) ||
	       (file_is_private(path) &&
		!file_is_private(text("%s/" INSTALL_SCRIPT, files->directory))) ||
	       in_globs(".env,*" KEPT_SUFFIX ",*" SECRETS_SUFFIX ",*" ARGUMENTS_SUFFIX, name);
}

const char *changes_diff(const struct generated_files *files, const json_t *states)
{
	const char *scratch = scratch_create(), *all = "", *problem = strerror(errno);

	J_FOREACH(file, states) {
		const char *name = j_show(file, "name"), *one = "";
		const char *path = text("%s/%s", files->directory, name);

		if (j_is(file, "state", "same"))
			continue;
		if (is_private(files, name, path))
			one = text("The private file %s would change; its lines are not shown.\n",
				   path);
		else if (scratch && all)
			one = diff_file(
				path, text("%s/new", scratch),
				either(json_string_value(json_object_get(files->contents, name)),
				       ""),
				&problem);
		all = scratch && all && one ? text("%s%s", all, one) : NULL;
	}
	scratch_remove(scratch);
	if (!all)
		die("cannot compare the files: %s", problem);
	return all;
}
