#include "lib/formats/env-file.h"

#include "lib/formats/compose/variables.h"
#include "lib/formats/yaml.h"

#define BLANKS " \t\r"
#define ESCAPED_IN_QUOTES "\"\\$"

static const char *read_quoted(FILE *f, const char *s)
{
	char quote = *s++;

	for (; *s && *s != quote; s++) {
		if (quote == '"' && *s == '\\' && s[1] && strchr(ESCAPED_IN_QUOTES "`\n", s[1]) &&
		    *++s == '\n')
			continue;
		fputc(*s, f);
	}
	return s + (*s == quote);
}

/*
 * Reads a value as systemd does: a quote is special only at the start of the value or directly
 * after a quoted part.
 */
static const char *read_systemd_value(const char **at)
{
	const char *s = *at + strspn(*at, BLANKS);
	struct buffer b;
	FILE *f = buffer_begin(&b);

	while (*s == '"' || *s == '\'') {
		s = read_quoted(f, s);
		s += strspn(s, BLANKS);
	}
	for (; !strchr("\n", s[strspn(s, BLANKS)]); s++)
		if (*s != '\\' || (s[1] && *++s != '\n'))
			fputc(*s, f);
	*at = s;
	return buffer_end(&b);
}

static const char *read_literal_value(const char **at)
{
	const char *value = text("%.*s", (int)strcspn(*at, "\n"), *at);

	return text("%.*s", (int)strlen(value) - endswith(value, "\r"), value);
}

json_t *env_file_parse(const char *content, const char *file, enum env_syntax syntax,
		       const char **ret_error)
{
	int64_t budget = YAML_NODES_MAX, line = 1;

	if (syntax == ENV_COMPOSE)
		return compose_env_parse(content, file, NULL, &budget, ret_error);

	json_t *variables = json_object();

	*ret_error = NULL;
	for (const char *s = either(startswith(content, "\ufeff"), content); *s; line++) {
		const char *start = s, *name = strip(text("%.*s", (int)strcspn(s, "=\n"), s));

		s += strcspn(s, "=\n");
		if (syntax == ENV_LITERAL && *name && *name != '#' &&
		    (strpbrk(name, BLANKS) || (*s == '=' && strchr(" \t", s[-1]))))
			*ret_error =
				text("%s:%lld: an environment variable name contains whitespace",
				     file, (long long)line);
		if (*s == '=' && made_of(name, "_.-")) {
			json_t *variable = json_pack("{sI}", "line", (json_int_t)line);

			s++;
			j_set_str(variable, "value",
				  syntax == ENV_SYSTEMD ? read_systemd_value(&s) :
							  read_literal_value(&s));
			json_object_set_new(variables, name, variable);
		}
		for (; start < s; start++)
			line += *start == '\n';
		s = strchrnul(s, '\n');
		s += *s == '\n';
	}
	return variables;
}

const char *env_file_line(const char *name, const char *value, enum env_syntax syntax)
{
	struct buffer b;

	if (syntax == ENV_LITERAL)
		return strpbrk(value, "\r\n") ? NULL : text("%s=%s\n", name, value);
	if (made_of(value, "_-+=:,./@"))
		return text("%s=%s\n", name, value);
	if (!strpbrk(value, "'\\"))
		return text("%s='%s'\n", name, value);

	FILE *f = buffer_begin(&b);
	for (; *value; value++)
		fprintf(f, "%s%c", strchr(ESCAPED_IN_QUOTES, *value) ? "\\" : "", *value);
	return text("%s=\"%s\"\n", name, buffer_end(&b));
}
