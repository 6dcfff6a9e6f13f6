/* Writes a command's result in the requested format, and provides helpers for text output. */
#pragma once

#include "src/options.h"

extern const struct option_row output_options[];

/* Print functions for one kind of document. JSON needs none. NULL means an unsupported format. */
struct printer {
	void (*text)(FILE *f, const json_t *document, const struct request *request);
	void (*prometheus)(FILE *f, const json_t *document);
	void (*nfd)(FILE *f, const json_t *document);
};

const char *output_format(const struct request *request);

/*
 * Both functions write atomically to the --output file, or else to standard output, and exit on
 * failure. output_document() first hides the secrets in `document`, modifying it in place.
 */
void output_document(const struct request *request, const struct printer *printer,
		     const json_t *document);
void output_text(const struct request *request, const char *content);

/* Prints one formatted line, with secrets hidden and control characters escaped. */
void put_line(FILE *f, const char *format, ...) _printf_(2, 3);

/* Returns the width of the output terminal in columns, or 0 if the output is not a terminal. */
int output_width(const struct request *request);

/*
 * Like put_line(), for a paragraph that starts at column `indent`. Wraps it between words to fit in
 * `width` columns. A width of 0 disables wrapping.
 */
void put_wrapped(FILE *f, int indent, int width, const char *paragraph);

/*
 * Returns `s` wrapped in an SGR colour such as "31", or unchanged if the output is not a terminal
 * or colour is disabled.
 */
const char *coloured(const struct request *request, const char *colour, const char *s);

/* Prints `rows`, an array of arrays of strings, as a table under the comma-separated `headings`. */
void put_table(FILE *f, const char *headings, const json_t *rows);

/* Appends a row to `rows`. The list of cells ends with NULL. */
void table_row(json_t *rows, ...) __attribute__((sentinel));
