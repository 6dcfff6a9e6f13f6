#include "lib/template.h"

#include "lib/embedded.h"
#include "lib/quote.h"
#include "lib/secret.h"

static _Noreturn void refuse(const char *value, const char *why)
{
	die("cannot write \"%s\" safely: %s", secret_hide_quoted(value), why);
}

static const char *as_token(const char *value)
{
	if (!made_of(value, "_-+=:,./@*"))
		refuse(value, "only letters, digits and _-+=:,./@* are allowed there");
	return value;
}

static const char *as_line_end(const char *value)
{
	if (endswith(value, "\\") || endswith(value, " "))
		refuse(value, "a line cannot end in a backslash or a space");
	return value;
}

static const char *as_unit_word(const char *value)
{
	if (unit_word_fault(value))
		refuse(value, unit_word_fault(value));
	return unit_quote(value);
}

static const char *as_unit_value(const char *value)
{
	return unit_literal(as_line_end(value));
}

/* Quotes SOURCE:TARGET for BindPaths=, where systemd expands specifiers but not variables. */
static const char *as_bind(const char *value)
{
	const char *colon = strchrnul(value, ':');

	return text("%s:%s", unit_plain_word(text("%.*s", (int)(colon - value), value)),
		    unit_plain_word(colon + !!*colon));
}

static const struct filter {
	const char *name;
	const char *(*apply)(const char *value);
} filters[] = {
	{ "word", as_unit_word },     /* a word in a Quadlet's command line or Environment= */
	{ "value", as_unit_value },   /* the rest of a unit's line, as for Volume= */
	{ "plain", unit_plain_word }, /* a word in a systemd setting such as Environment= */
	{ "bind", as_bind },	      { "sh", shell_quote }, { "yaml", compose_quote },
	{ "line", as_line_end }, /* a comment, or text that this program generated */
};

/*
 * Undoes the filter's doubling of $ for the ${NAME} at the end of a word, so that the variable is
 * still expanded.
 */
static const char *as_reference(const char *quoted)
{
	const char *dollar = strrchr(quoted, '$');

	return text("%.*s%s", (int)(dollar - quoted), quoted, dollar + 1);
}

struct context {
	const json_t *values;

	const char *item_name; /* name of the array while a {{*name}} line is expanded */
	const json_t *item;
};

static const json_t *look_up(const struct context *c, const char *name)
{
	const json_t *value =
		streq(name, c->item_name) ? c->item : json_object_get(c->values, name);

	if (!value)
		die("unknown placeholder {{%s}}", name);
	return json_is_null(value) || json_is_false(value) ? NULL : value;
}

static const char *escaped(const json_t *value, const char *filter_name)
{
	const char *s = j_show(value, "");

	if (j_get(value, "reference"))
		return as_reference(escaped(j_get(value, "reference"), filter_name));
	if (!is_printable(s))
		refuse(s, "it contains a newline or another control character");
	if (!filter_name)
		return as_token(s);
	FOREACH_ROW(filter, filters)
		if (streq(filter->name, filter_name))
			return filter->apply(s);
	die("unknown filter \"%s\"", filter_name);
}

/* Returns the text that replaces one {{tag}}, or NULL if the whole line must be dropped. */
static const char *expand_tag(const struct context *c, char *tag)
{
	if (*tag == '?' || *tag == '!')
		return (*tag == '?') == (look_up(c, tag + 1) != NULL) ? "" : NULL;

	const json_t *value = look_up(c, strsep(&tag, "|"));
	if (!json_is_array(value))
		return value ? escaped(value, tag) : NULL;

	json_auto_t *items = json_array();
	J_FOREACH(item, value)
		j_add_str(items, escaped(item, tag));
	return j_join(items, " ");
}

static const char *expand_line(const struct context *c, const char *line)
{
	const char *done = "", *open, *close;

	while ((open = strstr(line, "{{")) && (close = strstr(open, "}}"))) {
		const char *value = expand_tag(c, text("%.*s", (int)(close - open - 2), open + 2));

		if (!value)
			return NULL;
		done = text("%s%.*s%s", done, (int)(open - line), line, value);
		line = close + 2;
	}
	return text("%s%s", done, line);
}

static void put_line(FILE *f, const struct context *c, const char *line)
{
	line = expand_line(c, line);
	if (line)
		fprintf(f, "%s\n", line);
}

const char *template_file(const char *name, const json_t *values)
{
	char *rest = text("%s", embedded_text(text("quadlet-templates/%s", name)));
	struct buffer b;
	FILE *f = buffer_begin(&b);

	while (rest && *rest) {
		struct context c = { .values = values };
		const char *line = strsep(&rest, "\n");
		const char *included = strstr(line, "{{>");
		size_t length = strcspn(line, "}");

		if (included) {
			if (expand_line(&c, text("%.*s", (int)(included - line), line)))
				fputs(template_file(text("%.*s", (int)strcspn(included + 3, "}"),
							 included + 3),
						    values),
				      f);
		} else if (startswith(line, "{{*")) {
			const char *array = text("%.*s", (int)length - 3, line + 3);

			J_FOREACH(item, look_up(&c, array)) {
				c.item_name = array;
				c.item = item;
				put_line(f, &c, line + length + 2);
			}
		} else {
			put_line(f, &c, line);
		}
	}
	return buffer_end(&b);
}
