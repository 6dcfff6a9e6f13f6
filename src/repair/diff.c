#include "src/repair/diff.h"

#include "lib/edit/diff.h"
#include "lib/edit/lines.h"
#include "lib/file.h"
#include "lib/secret.h"
#include "probes/files/variables.h"
#include "src/output/output.h"

#define CONTEXT_LINES 3

static bool holds_secret(const char *line)
{
	return !streq(secret_hide_quoted(line), line);
}

/*
 * Returns the file name for the diff header. patch(1) refuses symlinks and absolute paths, so a
 * symlink is resolved and the name is made relative to the current directory.
 */
static const char *name_for_patch(const struct source_file *file)
{
	const char *name = file->path && read_link(file->name) ? file->path : file->name;

	name = either(startswith(name, "./"), name);
	return either(startswith(name, text("%s/", either(real_path("."), ""))), name);
}

static const char *diff_of(const struct source_file *file)
{
	/*
	 * Show no context lines for an env file or a file that others cannot read, since any line
	 * may hold a secret.
	 */
	bool private =
		in_globs("*.env,.env*", path_name(file->name)) || file_is_private(file->path);

	return unified_diff(file,
			    &(struct diff_style){ name_for_patch(file), private ? 0 : CONTEXT_LINES,
						  holds_secret });
}

/* Prints a line of the user's file without control characters, except for tabs. */
static void put_for_terminal(FILE *f, const char *line)
{
	for (const char *s = line; *s && !strchr("\r\n", *s); s += *s == '\t') {
		int length = (int)strcspn(s, "\t\r\n");

		fprintf(f, "%s%s", printable(text("%.*s", length, s)),
			s[length] == '\t' ? "\t" : "");
		s += length;
	}
	fputc('\n', f);
}

const char *repair_diff(const struct request *request)
{
	const struct source_files edited = sources_edited();
	bool hid = false;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	FOREACH_ITEM(file, edited.list)
		J_FOREACH_STR(line, pool_json(lines_split(diff_of(file)))) {
			bool hides = secret_is_within(line) || !streq(secret_hide(line), line);
			const char *shown = hides ? secret_hide_quoted(line) : line;

			hid |= hides;
			if (output_width(request) > 0)
				put_for_terminal(f, shown);
			else
				fputs(shown, f);
		}
	if (hid)
		notice("a changed line holds a secret, which the diff hides; patch cannot apply that part, but --fix can");
	return buffer_end(&b);
}
