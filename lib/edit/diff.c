#include "lib/edit/diff.h"

#include "lib/edit/lines.h"

/* One line of a diff, with the number of lines that come before it in each version. */
struct row {
	char sign;
	const char *text;
	size_t old_before, new_before;
};

struct rows {
	LIST(struct row) list;
	size_t old_lines, new_lines;
};

static void add_row(struct rows *rows, char sign, const char *line)
{
	LIST_APPEND(rows->list, POOL_NEW(struct row, sign, line, rows->old_lines, rows->new_lines));
	rows->old_lines += sign != '+';
	rows->new_lines += sign != '-';
}

/* Builds the lines of the diff from `line_origins`, so no diff algorithm is needed. */
static struct rows rows_of(const struct source_file *file)
{
	const json_t *old = pool_json(lines_split(file->original)),
		     *new = pool_json(lines_split(file->text));
	struct rows rows = { 0 };

	for (size_t i = 0; i <= json_array_size(new); i++) {
		int64_t origin = i < json_array_size(new) ?
					 j_int(json_array_get(file->line_origins, i), "") :
					 (int64_t)json_array_size(old);

		if (origin < 0)
			continue;
		while (rows.old_lines < (size_t)origin)
			add_row(&rows, '-', j_at(old, rows.old_lines));
		while (rows.new_lines < i)
			add_row(&rows, '+', j_at(new, rows.new_lines));
		if (i < json_array_size(new))
			add_row(&rows, ' ', j_at(new, i));
	}
	return rows;
}

static bool is_private(const struct diff_style *style, const struct row *row)
{
	return style->is_private && style->is_private(row->text);
}

/*
 * Returns the end of the hunk that starts at row `first`. Later changes join the hunk if they are
 * close enough to share context.
 */
static size_t hunk_end(const struct rows *rows, size_t first, const struct diff_style *style)
{
	size_t end = first + 1;

	for (size_t i = end; i < rows->list.n && i <= end + 2 * style->context; i++)
		if (rows->list.items[i]->sign != ' ')
			end = i + 1;
		else if (is_private(style, rows->list.items[i]))
			break;
	return end;
}

/*
 * Returns the number of context lines for a hunk, reduced to leave out private lines. Both sides
 * get the same number, because patch(1) takes uneven context to mean the start or end of the file.
 */
static size_t context_of(const struct rows *rows, struct range changed,
			 const struct diff_style *style)
{
	for (size_t n = 0; n < style->context; n++)
		if ((changed.start > n &&
		     is_private(style, rows->list.items[changed.start - n - 1])) ||
		    (changed.end + n < rows->list.n &&
		     is_private(style, rows->list.items[changed.end + n])))
			return n;
	return style->context;
}

static void put_hunk(FILE *f, const struct rows *rows, struct range shown)
{
	const struct row *first = rows->list.items[shown.start];
	size_t old = 0, new = 0;

	for (size_t i = shown.start; i < shown.end; i++) {
		old += rows->list.items[i]->sign != '+';
		new += rows->list.items[i]->sign != '-';
	}
	fprintf(f, "@@ -%zu,%zu +%zu,%zu @@\n", first->old_before + (old > 0), old,
		first->new_before + (new > 0), new);
	for (size_t i = shown.start; i < shown.end; i++) {
		const struct row *row = rows->list.items[i];

		fprintf(f, "%c%s%s", row->sign, row->text,
			endswith(row->text, "\n") ? "" : "\n\\ No newline at end of file\n");
	}
}

const char *unified_diff(const struct source_file *file, const struct diff_style *style)
{
	const struct rows rows = rows_of(file);
	/* A tab tells patch(1) where a name with spaces ends. */
	const char *name = text("%s%s", style->name, contains(style->name, " ") ? "\t" : "");
	struct buffer b;
	FILE *f = buffer_begin(&b);

	fprintf(f, "--- %s\n+++ %s\n", name, name);
	for (size_t i = 0; i < rows.list.n; i++) {
		if (rows.list.items[i]->sign == ' ')
			continue;

		const struct range changed = { i, hunk_end(&rows, i, style) };
		size_t context = context_of(&rows, changed, style);

		put_hunk(f, &rows,
			 (struct range){ i > context ? i - context : 0,
					 (size_t)min64((int64_t)(changed.end + context),
						       (int64_t)rows.list.n) });
		i = changed.end - 1;
	}
	return buffer_end(&b);
}
