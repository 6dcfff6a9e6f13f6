#include "lib/formats/compose/variables.h"

#include <ctype.h>

#include "lib/formats/yaml.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define BLANKS " \t\r"
#define NESTING_MAX 16
#define MALFORMED \
	"invalid interpolation format; use ${NAME} or ${NAME:-DEFAULT}, or $$ for a literal $"

struct expansion {
	struct compose_scope *scope;
	FILE *out;
	int64_t length;
	const char *problem;
};

static const char *look_up(const struct compose_scope *scope, const char *name, size_t n)
{
	json_t *value =
		json_object_getn(scope->first, name, n) ?: json_object_getn(scope->second, name, n);

	if (value && scope->used)
		json_object_setn(scope->used, name, n, value);
	return json_string_value(value);
}

static size_t name_length(const char *s)
{
	return isdigit((unsigned char)*s) ? 0 : strspn(s, NAME_LETTERS);
}

static void put(struct expansion *x, const char *s, size_t n)
{
	x->length += (int64_t)n;
	if (x->length > COMPOSE_VALUE_MAX)
		x->problem = either(x->problem, "the value exceeds 128 KiB after interpolation");
	else
		fwrite(s, 1, n, x->out);
}

static void put_variable(struct expansion *x, const char *name, size_t n)
{
	const char *value = look_up(x->scope, name, n);

	if (value)
		put(x, value, strlen(value));
	else if (!x->scope->unset)
		x->scope->unset = text("%.*s", (int)n, name);
}

/* Returns the "}" that matches the "{" just before `s`, or NULL. */
static const char *closing_brace(const char *s, const char *end)
{
	for (int depth = 1; s < end; s++) {
		depth += (*s == '{') - (*s == '}');
		if (depth == 0)
			return s;
	}
	return NULL;
}

static void expand(struct expansion *x, const char *s, const char *end, int depth);

/* Expands the text between the braces of ${NAME}, ${NAME:-WORD} and similar forms. */
static void expand_braces(struct expansion *x, const char *name, const char *end, int depth)
{
	size_t n = name_length(name);
	const char *value = look_up(x->scope, name, n), *sign = name + n + (name[n] == ':');
	bool set = value && (*value || name[n] != ':');

	if (n == 0 || (name + n < end && !strchr("-+?", *sign)))
		x->problem = MALFORMED;
	else if (name + n == end || (set && *sign != '+'))
		put_variable(x, name, n);
	else if (*sign == '?')
		x->problem = text("the environment variable %.*s is required, but is %s%s%.*s",
				  (int)n, name, value ? "empty" : "not set",
				  sign + 1 < end ? ": " : "", (int)(end - sign - 1), sign + 1);
	else if (set || *sign == '-')
		expand(x, sign + 1, end, depth + 1);
}

static void expand(struct expansion *x, const char *s, const char *end, int depth)
{
	if (depth > NESTING_MAX)
		x->problem = text("${...} is nested more than %d levels deep", NESTING_MAX);
	while (s < end && !x->problem) {
		size_t n = *s == '$' ? name_length(s + 1) : 0;

		if (startswith(s, "${")) {
			const char *close = closing_brace(s + 2, end);

			if (!close) {
				x->problem = MALFORMED;
				return;
			}
			expand_braces(x, s + 2, close, depth);
			s = close + 1;
		} else if (n > 0) {
			put_variable(x, s + 1, n);
			s += 1 + n;
		} else {
			put(x, s, 1);
			s += startswith(s, "$$") ? 2 : 1;
		}
	}
}

const char *compose_interpolate(const char *written, struct compose_scope *scope,
				const char **ret_problem)
{
	struct buffer b;
	struct expansion x = { scope, buffer_begin(&b) };

	expand(&x, written, written + strlen(written), 0);

	const char *value = buffer_end(&b);
	*ret_problem = x.problem;
	return x.problem ? NULL : value;
}

struct env_reader {
	const char *s;
	int64_t line;
	struct compose_scope scope;
	const char *problem;
};

static void put_escape(FILE *f, char letter)
{
	static const char letters[] = "abfnrtv\"\\", meanings[] = "\a\b\f\n\r\t\v\"\\";
	const char *known = strchr(letters, letter);

	if (known)
		fputc(meanings[known - letters], f);
	else if (letter == '$')
		fputs("$$", f);
	else
		fprintf(f, "\\%c", letter);
}

/* Reads a quoted value, which may span lines. Variables are not expanded in single quotes. */
static const char *read_quoted(struct env_reader *r)
{
	char quote = *r->s++;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (; *r->s && *r->s != quote; r->s++) {
		bool escaped = r->s[0] == '\\' && r->s[1];

		r->s += escaped;
		r->line += *r->s == '\n';
		if (escaped && quote == '"')
			put_escape(f, *r->s);
		else
			fprintf(f, "%s%c", escaped && *r->s != quote ? "\\" : "", *r->s);
	}

	const char *value = buffer_end(&b);
	if (!*r->s) {
		r->problem = "a quote is not closed";
		return NULL;
	}
	r->s++;
	return quote == '"' ? compose_interpolate(value, &r->scope, &r->problem) : value;
}

static const char *read_bare(struct env_reader *r)
{
	size_t n = strcspn(r->s, "\n");
	char *value = text("%.*s", (int)n, r->s), *comment = strstr(value, " #");

	r->s += n;
	if (comment)
		*comment = '\0';
	return compose_interpolate(strip(value), &r->scope, &r->problem);
}

/*
 * Reads NAME=VALUE and returns the value. A bare NAME takes its value from the environment. Returns
 * NULL if there is no value.
 */
static const char *read_assignment(struct env_reader *r, const char **ret_name)
{
	if (in_globs("export[ \t]", text("%.7s", r->s)))
		r->s += strlen("export");

	size_t n = strcspn(r->s, "=:\n");
	const char *name = *ret_name = strip(text("%.*s", (int)n, r->s));

	r->s += n;
	/* The error message does not quote the line, which may be part of a secret. */
	if (*name && !made_of(name, "_.-[]")) {
		r->problem = "the line is not NAME=VALUE";
		return NULL;
	}
	if (!*r->s || *r->s == '\n')
		return json_string_value(json_object_get(r->scope.first, name));
	r->s += 1 + strspn(r->s + 1, BLANKS);
	return *r->s == '"' || *r->s == '\'' ? read_quoted(r) : read_bare(r);
}

static void skip_to_statement(struct env_reader *r)
{
	for (; *r->s && strchr(BLANKS "\n#", *r->s); r->s++) {
		if (*r->s == '#')
			r->s = strchrnul(r->s, '\n') - 1;
		r->line += *r->s == '\n';
	}
}

json_t *compose_env_parse(const char *content, const char *file, const json_t *known,
			  int64_t *budget, const char **ret_error)
{
	json_auto_t *nodes = json_object(), *values = json_object(), *place = json_object();
	struct env_reader r = { either(startswith(content, "\ufeff"), content),
				1,
				{ known, values } };

	j_set_str(place, "file", file);
	*ret_error = NULL;
	for (skip_to_statement(&r); *r.s && !*ret_error; skip_to_statement(&r)) {
		j_set_int(place, "line", r.line);

		json_auto_t *used = json_object();
		r.scope.used = used;

		const char *name, *value = read_assignment(&r, &name);
		*ret_error = r.problem ?
				     yaml_error(place, "%s", r.problem) :
				     yaml_spend(budget, 1 + (int64_t)strlen(either(value, "")) / 64,
						place);
		if (value && *name) {
			j_set_str(values, name, value);
			json_object_set_new(nodes, name, yaml_node_at(place, "string", value));
			j_set(json_object_get(nodes, name), "uses", used);
		}
	}
	return *ret_error ? NULL : json_incref(nodes);
}
