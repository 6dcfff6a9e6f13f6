#include "lib/formats/toml.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>

/* Limit on the parts of a key and on the nesting of values, because trees are freed recursively. */
#define DEPTH_MAX 32

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

#define DIGITS "[0-9](_?[0-9])*"
#define DECIMAL "[+-]?(0|[1-9](_?[0-9])*)"
#define DATE "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
#define MINUTE "([01][0-9]|2[0-3]):[0-5][0-9]"
#define TIME MINUTE ":[0-5][0-9]([.][0-9]+)?"
#define OFFSET "([Zz]|[+-]" MINUTE ")"

/* How a table or array was defined, which determines what may be added to it later. */
enum origin {
	BY_VALUE,
	BY_HEADER,
	BY_LONGER_HEADER, /* implicitly, as [a.b] defines the table a */
	BY_DOTTED_KEY,
	BY_ARRAY_HEADER,
};

struct parser {
	const char *start, *at;
	json_t *origins; /* maps the address of each table or array to its enum origin */
	struct toml_error *error;
};

static void *refuse(struct parser *p, enum toml_fault fault, const char *message)
{
	*p->error = (struct toml_error){ fault, message, 1 };
	for (const char *s = p->start; s < p->at; s++)
		p->error->line += *s == '\n';
	return NULL;
}

static void *expected(struct parser *p, const char *what)
{
	if (*p->at == '\r' && p->at[1] != '\n')
		return refuse(p, TOML_INVALID, "a carriage return has no line feed after it");
	return refuse(p, TOML_INVALID, text("expected %s", what));
}

static bool take(struct parser *p, const char *token)
{
	const char *rest = startswith(p->at, token);

	p->at = either(rest, p->at);
	return rest;
}

static bool take_newline(struct parser *p)
{
	return take(p, "\n") || take(p, "\r\n");
}

static bool is_control(char c)
{
	return ((unsigned char)c < ' ' && c != '\t') || c == 0x7f;
}

static void skip_spaces(struct parser *p)
{
	p->at += strspn(p->at, " \t");
}

static void skip_comment(struct parser *p)
{
	skip_spaces(p);
	if (*p->at == '#')
		while (!is_control(*p->at))
			p->at++;
}

static void skip_blank_lines(struct parser *p)
{
	do
		skip_comment(p);
	while (take_newline(p));
}

static bool put_code_point(struct parser *p, FILE *f, size_t digits)
{
	char hex[9] = { 0 };

	for (size_t i = 0; i < digits; i++) {
		if (!isxdigit((unsigned char)*p->at))
			return expected(p, "a hexadecimal digit");
		hex[i] = *p->at++;
	}

	unsigned long c = strtoul(hex, NULL, 16);
	if (c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
		return expected(p, "a valid Unicode code point");

	static const unsigned char lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	int following = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
	fputc((int)(lead[following] | c >> 6 * following), f);
	while (following-- > 0)
		fputc((int)(0x80 | (c >> 6 * following & 0x3f)), f);
	return true;
}

/* Reads the escape sequence after a backslash and writes its value to `f`. */
static bool put_escape(struct parser *p, FILE *f, bool multiline)
{
	static const char names[] = "btnfr\"\\", values[] = "\b\t\n\f\r\"\\";
	const char *name = *p->at ? strchr(names, *p->at) : NULL;

	if (name) {
		fputc(values[name - names], f);
		p->at++;
		return true;
	}
	if (take(p, "u"))
		return put_code_point(p, f, 4);
	if (take(p, "U"))
		return put_code_point(p, f, 8);
	if (*p->at == 'e' || *p->at == 'x')
		return refuse(p, TOML_NEWER, "the escapes \\e and \\x need TOML 1.1");
	skip_spaces(p);
	if (!multiline || !take_newline(p))
		return refuse(p, TOML_INVALID, "a string has an unknown escape");
	do
		skip_spaces(p);
	while (take_newline(p));
	return true;
}

static bool put_string(struct parser *p, FILE *f, const char *delimiter)
{
	bool multiline = delimiter[1] != '\0';

	if (multiline)
		take_newline(p);
	while (!take(p, delimiter)) {
		if (multiline && take_newline(p))
			fputc('\n', f);
		else if (is_control(*p->at))
			return expected(p, "a closing quote");
		else if (*delimiter == '\'' || !take(p, "\\"))
			fputc(*p->at++, f);
		else if (!put_escape(p, f, multiline))
			return false;
	}
	/* A multi-line string may have one or two quotes just before its closing delimiter. */
	for (int i = 0; multiline && i < 2 && *p->at == *delimiter; i++)
		fputc(*p->at++, f);
	return true;
}

/* Parses a string whose opening delimiter has already been consumed. */
static json_t *parse_string(struct parser *p, const char *delimiter)
{
	_cleanup_free_ char *data = NULL;
	size_t size = 0;
	FILE *f = must(open_memstream(&data, &size));
	bool closed = put_string(p, f, delimiter);

	fclose(f);
	return closed ? json_stringn_nocheck(must(data), size) : NULL;
}

static json_t *parse_key_part(struct parser *p)
{
	size_t n = strspn(p->at, BARE_KEY);

	if (take(p, "\""))
		return parse_string(p, "\"");
	if (take(p, "'"))
		return parse_string(p, "'");
	if (n == 0)
		return expected(p, "a key");
	p->at += n;
	return json_stringn(p->at - n, n);
}

/* Returns a new array of the parts of a dotted key. */
static json_t *parse_key(struct parser *p)
{
	json_auto_t *parts = json_array();

	do {
		skip_spaces(p);
		if (json_array_size(parts) == DEPTH_MAX)
			return refuse(p, TOML_LENIENT, "a key has too many parts");
		if (json_array_append_new(parts, parse_key_part(p)) < 0)
			return NULL;
		skip_spaces(p);
	} while (take(p, "."));
	return json_incref(parts);
}

static json_t *member(const json_t *table, const json_t *name)
{
	return json_object_getn(table, json_string_value(name), json_string_length(name));
}

static json_t *add_member(json_t *table, const json_t *name, json_t *value)
{
	json_object_setn_new_nocheck(table, json_string_value(name), json_string_length(name),
				     value);
	return value;
}

static enum origin origin_of(const struct parser *p, const json_t *value)
{
	uintptr_t address = (uintptr_t)value;

	return (enum origin)json_integer_value(
		json_object_getn(p->origins, (char *)&address, sizeof(address)));
}

static json_t *set_origin(struct parser *p, json_t *value, enum origin origin)
{
	uintptr_t address = (uintptr_t)value;

	json_object_setn_new_nocheck(p->origins, (char *)&address, sizeof(address),
				     json_integer(origin));
	return value;
}

static void *redefined(struct parser *p, enum toml_fault fault, const json_t *name)
{
	return refuse(p, fault, text("\"%s\" is already defined", json_string_value(name)));
}

static bool is_container(const json_t *value)
{
	return json_is_object(value) || json_is_array(value);
}

/* Returns the table that holds the last part of a dotted key, creating tables as needed. */
static json_t *parent_table(struct parser *p, json_t *table, const json_t *key, enum origin by)
{
	for (size_t i = 0; i + 1 < json_array_size(key); i++) {
		const json_t *name = json_array_get(key, i);
		json_t *next = member(table, name);
		enum origin origin = origin_of(p, next);

		if (!next)
			table = set_origin(p, add_member(table, name, json_object()), by);
		else if (origin == BY_LONGER_HEADER || origin == by)
			table = set_origin(p, next, by);
		else if (origin == BY_VALUE || by == BY_DOTTED_KEY)
			return redefined(p, is_container(next) ? TOML_LENIENT : TOML_INVALID, name);
		else if (origin == BY_ARRAY_HEADER)
			table = json_array_get(next, json_array_size(next) - 1);
		else
			table = next;
	}
	return table;
}

static json_t *parse_integer(struct parser *p, char *word)
{
	char *end = word;
	int base = 10;

	for (const char *s = word; *s; s++)
		if (*s != '_')
			*end++ = *s;
	*end = '\0';
	if (startswith(word, "0x"))
		base = 16;
	else if (startswith(word, "0o"))
		base = 8;
	else if (startswith(word, "0b"))
		base = 2;
	errno = 0;

	long long n = strtoll(base == 10 ? word : word + 2, NULL, base);
	return errno ? expected(p, "an integer of at most 64 bits") : json_integer(n);
}

static json_t *parse_date(struct parser *p, char *word)
{
	static const int days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	long year = strtol(word, NULL, 10), month = strtol(word + 5, NULL, 10);
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	if (strtol(word + 8, NULL, 10) > days[month - 1] + (leap && month == 2))
		return expected(p, "a valid day of the month");
	return json_null();
}

static json_t *parse_short_time(struct parser *p, char *word)
{
	return refuse(p, TOML_NEWER, "a time without seconds needs TOML 1.1");
}

/* Reads a number, a date or a time. */
static json_t *parse_word(struct parser *p)
{
	static struct {
		const char *pattern;
		json_t *(*parse)(struct parser *p, char *word);
		bool compiled;
		regex_t regex;
	} forms[] = {
		{ "^(" DECIMAL "|0x[0-9A-Fa-f](_?[0-9A-Fa-f])*|0o[0-7](_?[0-7])*|0b[01](_?[01])*)$",
		  parse_integer },
		{ "^(" DECIMAL "([.]" DIGITS ")?([Ee][+-]?" DIGITS ")?|[+-]?(inf|nan))$" },
		{ "^" DATE "([Tt ]" TIME OFFSET "?)?$", parse_date },
		{ "^" TIME "$" },
		{ "^(" DATE "[Tt ])?" MINUTE OFFSET "?$", parse_short_time },
	};
	size_t n = strspn(p->at, BARE_KEY "+.:");

	/* A space may separate a date from its time. */
	if (n == strlen("1979-05-27") && p->at[n] == ' ' && isdigit((unsigned char)p->at[n + 1]))
		n += 1 + strspn(p->at + n + 1, BARE_KEY "+.:");

	_cleanup_free_ char *word = must(strndup(p->at, n));
	FOREACH_ROW(form, forms) {
		if (!form->compiled &&
		    regcomp(&form->regex, form->pattern, REG_EXTENDED | REG_NOSUB))
			must(NULL);
		form->compiled = true;
		if (regexec(&form->regex, word, 0, NULL, 0) == 0) {
			p->at += n;
			return form->parse ? form->parse(p, word) : json_null();
		}
	}
	return expected(p, "a value; a string needs quotes");
}

static json_t *parse_value(struct parser *p, int depth);

static bool parse_pair(struct parser *p, json_t *table, int depth)
{
	json_auto_t *key = parse_key(p);

	if (!key)
		return false;
	if (!take(p, "="))
		return expected(p, "= after a key");
	skip_spaces(p);
	table = parent_table(p, table, key, BY_DOTTED_KEY);
	if (!table)
		return false;

	const json_t *name = json_array_get(key, json_array_size(key) - 1);
	const json_t *old = member(table, name);
	if (old)
		return redefined(p, is_container(old) ? TOML_LENIENT : TOML_INVALID, name);

	json_t *value = parse_value(p, depth);
	return value && add_member(table, name, value);
}

static json_t *parse_array(struct parser *p, int depth)
{
	json_auto_t *array = json_array();

	for (skip_blank_lines(p); !take(p, "]"); skip_blank_lines(p)) {
		if (json_array_append_new(array, parse_value(p, depth)) < 0)
			return NULL;
		skip_blank_lines(p);
		if (!take(p, ",") && *p->at != ']')
			return expected(p, "a comma or ]");
	}
	return json_incref(array);
}

/*
 * Skips spaces in an inline table. Fails at a line break or comment, which TOML 1.0 forbids there.
 */
static bool stays_on_line(struct parser *p)
{
	skip_spaces(p);
	if (*p->at == '#' || *p->at == '\n' || startswith(p->at, "\r\n"))
		return refuse(p, TOML_NEWER, "a multi-line inline table needs TOML 1.1");
	return true;
}

static json_t *parse_inline_table(struct parser *p, int depth)
{
	json_auto_t *table = json_object();

	skip_spaces(p);
	if (take(p, "}"))
		return json_incref(table);
	do {
		if (!stays_on_line(p))
			return NULL;
		if (*p->at == '}')
			return refuse(p, TOML_NEWER, "a comma before } needs TOML 1.1");
		if (!parse_pair(p, table, depth) || !stays_on_line(p))
			return NULL;
	} while (take(p, ","));
	return take(p, "}") ? json_incref(table) : expected(p, "a comma or }");
}

static json_t *parse_value(struct parser *p, int depth)
{
	static const char *const delimiters[] = { "\"\"\"", "'''", "\"", "'" };

	if (depth == DEPTH_MAX)
		return refuse(p, TOML_LENIENT, "values are nested too deeply");
	FOREACH_ROW(delimiter, delimiters)
		if (take(p, *delimiter))
			return parse_string(p, *delimiter);
	if (take(p, "["))
		return parse_array(p, depth + 1);
	if (take(p, "{"))
		return parse_inline_table(p, depth + 1);
	if (take(p, "true"))
		return json_true();
	if (take(p, "false"))
		return json_false();
	return parse_word(p);
}

/* Reads [key] or [[key]] after its first bracket, and returns the table that it opens. */
static json_t *parse_header(struct parser *p, json_t *root)
{
	bool array = take(p, "[");
	json_auto_t *key = parse_key(p);

	if (!key)
		return NULL;
	if (!take(p, array ? "]]" : "]"))
		return expected(p, "] after the name of a table");

	json_t *parent = parent_table(p, root, key, BY_LONGER_HEADER);
	if (!parent)
		return NULL;

	const json_t *name = json_array_get(key, json_array_size(key) - 1);
	json_t *value = member(parent, name);
	enum origin origin = origin_of(p, value);

	if (value && origin != (array ? BY_ARRAY_HEADER : BY_LONGER_HEADER))
		return redefined(p,
				 origin == BY_HEADER || !is_container(value) ? TOML_INVALID :
									       TOML_LENIENT,
				 name);
	if (!value)
		value = add_member(parent, name, array ? json_array() : json_object());
	set_origin(p, value, array ? BY_ARRAY_HEADER : BY_HEADER);
	return array ? j_add_object(value) : value;
}

static bool is_utf8(struct parser *p)
{
	for (p->at = p->start; *p->at; take(p, "\n")) {
		size_t n = strcspn(p->at, "\n");
		json_auto_t *line = json_stringn(p->at, n);

		if (!line)
			return expected(p, "UTF-8 text");
		p->at += n;
	}
	p->at = p->start;
	return true;
}

json_t *toml_parse(const char *content, struct toml_error *ret_error)
{
	json_auto_t *root = json_object(), *origins = json_object();
	struct parser p = { content, content, origins, ret_error };
	json_t *table = root;

	if (!is_utf8(&p))
		return NULL;
	take(&p, "\ufeff");
	for (skip_blank_lines(&p); *p.at; skip_blank_lines(&p)) {
		if (take(&p, "["))
			table = parse_header(&p, root);
		else if (!parse_pair(&p, table, 0))
			return NULL;
		if (!table)
			return NULL;
		skip_comment(&p);
		if (*p.at && !take_newline(&p))
			return expected(&p, "the end of the line");
	}
	return json_incref(root);
}
