#include "src/output/output.h"

#include <errno.h>
#include <libsmartcols.h>
#include <sys/ioctl.h>

#include "lib/secret.h"
#include "lib/write.h"

#define NARROWEST_COLUMN 20

const struct option_row output_options[] = {
	OPTION_HEADING("Output"),
	{ "format", OPTION_CHOICE(format), "text|json|prometheus|nfd",
	  "output format; nfd is only for the census command" },
	{ "json", OPTION_FLAG(json), NULL, "the same as --format json" },
	{ "output", OPTION_TEXT(output), "FILE", "write the result to this file, atomically" },
	{ "verbose", OPTION_FLAG(verbose), NULL, "show passes and details too" },
	{},
};

const char *output_format(const struct request *request)
{
	const char *format = request->format;

	if (request->json && format && !streq(format, "json"))
		die("--json and --format %s cannot be used together", format);
	return either(format, request->json ? "json" : "text");
}

static const char *output_file(const struct request *request)
{
	return !request || streq(request->output, "-") ? NULL : request->output;
}

void output_text(const struct request *request, const char *content)
{
	const char *path = output_file(request);

	if (path ? write_atomic(path, content) < 0 :
		   fputs(content, stdout) < 0 || fflush(stdout) != 0)
		die("cannot write %s: %s", either(path, "to standard output"), strerror(errno));
}

void output_document(const struct request *request, const struct printer *printer,
		     const json_t *document)
{
	const char *format = output_format(request);
	struct buffer b;
	FILE *f = buffer_begin(&b);

	secret_hide_in_tree((json_t *)document);
	if (streq(format, "json"))
		j_print(f, document);
	else if (streq(format, "text"))
		printer->text(f, document, request);
	else if (streq(format, "prometheus") && printer->prometheus)
		printer->prometheus(f, document);
	else if (streq(format, "nfd") && printer->nfd)
		printer->nfd(f, document);
	else
		die("this command does not support the %s format", format);
	output_text(request, buffer_end(&b));
}

void put_line(FILE *f, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	fprintf(f, "%s\n", printable(secret_hide(vtext(format, ap))));
	va_end(ap);
}

int output_width(const struct request *request)
{
	struct winsize size;

	return !output_file(request) && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col :
										       0;
}

static bool starts_command(const char *paragraph, const char *at)
{
	return at - paragraph >= 2 && startswith(at - 2, ": ") &&
	       in_globs("RUN *,pip *,sudo *", at);
}

/*
 * Returns the space at which to break `s`, the rest of `paragraph`: the last one within `room`
 * bytes, or else the first one after that, or NULL. A command is never broken, whether it is in
 * double quotes or ends the text after a colon.
 */
static const char *find_line_break(const char *paragraph, const char *s, size_t room)
{
	const char *found = NULL;

	for (const char *at = s; *at && (!found || (size_t)(at - s) <= room); at++)
		if (starts_command(paragraph, at))
			break;
		else if (*at == '"' && strchr(at + 1, '"'))
			at = strchr(at + 1, '"');
		else if (*at == ' ')
			found = at;
	return found;
}

void put_wrapped(FILE *f, int indent, int width, const char *paragraph)
{
	const char *whole = printable(secret_hide(either(paragraph, ""))), *rest = whole;
	size_t room = (size_t)max64(width - indent, NARROWEST_COLUMN);

	while (width > 0 && strlen(rest) > room) {
		const char *end = find_line_break(whole, rest, room);

		if (!end)
			break;
		fprintf(f, "%.*s\n%*s", (int)(end - rest), rest, indent, "");
		rest = end + 1;
	}
	fprintf(f, "%s\n", rest);
}

const char *coloured(const struct request *request, const char *colour, const char *s)
{
	if (output_file(request) || !isatty(STDOUT_FILENO) || *either(getenv("NO_COLOR"), "") ||
	    streq(getenv("TERM"), "dumb"))
		return s;
	return text("\033[%sm%s\033[0m", colour, s);
}

void table_row(json_t *rows, ...)
{
	json_t *row = json_array();
	va_list ap;

	va_start(ap, rows);
	for (const char *cell; (cell = va_arg(ap, const char *));)
		j_add_str(row, printable(cell));
	va_end(ap);
	json_array_append_new(rows, row);
}

void put_table(FILE *f, const char *headings, const json_t *rows)
{
	json_auto_t *names = j_split(headings, ",");
	struct libscols_table *table = must(scols_new_table());
	_cleanup_free_ char *printed = NULL;

	/* The table is not fitted to the terminal's width, because that could truncate a number. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	scols_table_enable_noencoding(table, true);
	J_FOREACH_STR(name, names)
		must(scols_table_new_column(table, name, 0, 0));
	J_FOREACH(row, rows) {
		struct libscols_line *cells = must(scols_table_new_line(table, NULL));

		J_FOREACH_STR(cell, row)
			scols_line_set_data(cells, J_INDEX(cell), cell);
	}
	scols_print_table_to_string(table, &printed);
	scols_unref_table(table);
	FOREACH_LINE(line, printed) {
		size_t length = strlen(line);

		while (length > 0 && line[length - 1] == ' ')
			length--;
		fprintf(f, "%.*s\n", (int)length, line);
	}
}
