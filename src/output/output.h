/* Where a command's result goes, in which format, and the pieces that text output is made of. */
#pragma once

#include "src/options.h"

extern const struct option_row output_options[];

/* How one kind of document is printed. JSON needs no function; NULL is a format not offered. */
struct printer {
	void (*text)(FILE *f, const json_t *document, const struct request *request);
	void (*prometheus)(FILE *f, const json_t *document);
	void (*nfd)(FILE *f, const json_t *document);
};

const char *output_format(const struct request *request);

/*
 * Both write all or nothing to --output, or else to standard output, and die if they cannot. The
 * secrets in a document are hidden first, in place.
 */
void output_document(const struct request *request, const struct printer *printer,
		     const json_t *document);
void output_text(const struct request *request, const char *content);

/* Prints one formatted line, with secrets hidden and control characters escaped. */
void put_line(FILE *f, const char *format, ...) _printf_(2, 3);

/* The columns of the terminal that the output goes to, or 0 if it goes elsewhere. */
int output_width(const struct request *request);

/*
 * As put_line(), for text that begins in the column `indent`. It is broken between words so that
 * it ends within `width`, unless that is 0.
 */
void put_wrapped(FILE *f, int indent, int width, const char *paragraph);

/* `s` in an SGR colour such as "31", if the output is a terminal that wants colour. */
const char *coloured(const struct request *request, const char *colour, const char *s);

/* Aligns `rows`, arrays of strings, under `headings`, which are separated by commas. */
void put_table(FILE *f, const char *headings, const json_t *rows);

/* Adds a row of cells, up to a NULL. */
void table_row(json_t *rows, ...) __attribute__((sentinel));
