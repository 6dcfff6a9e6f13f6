#include "lib/quote.h"

const char *shell_quote(const char *word)
{
	struct buffer b;

	if (made_of(word, "_-+=:,./@%"))
		return word;

	FILE *f = buffer_begin(&b);
	fputc('\'', f);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", f);
		else
			fputc(*word, f);
	fputc('\'', f);
	return buffer_end(&b);
}

const char *shell_join(const json_t *words)
{
	json_auto_t *quoted = json_array();

	J_FOREACH_STR(word, words)
		j_add_str(quoted, shell_quote(word));
	return j_join(quoted, " ");
}

static const char *escape(const char *s, const char *doubled, const char *backslashed)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (; *s; s++) {
		if (strchr(doubled, *s))
			fputc(*s, f);
		else if (strchr(backslashed, *s))
			fputc('\\', f);
		fputc(*s, f);
	}
	return buffer_end(&b);
}

const char *unit_literal(const char *s)
{
	return escape(s, "%$", "");
}

const char *unit_quote(const char *word)
{
	return made_of(word, "_-+=:,./@*") ? word : text("\"%s\"", escape(word, "%$", "\"\\"));
}

const char *unit_requote(const char *word)
{
	char *quoted = text("%s", escape(word, "", "\"\\\n"));

	for (char *line_end; (line_end = strchr(quoted, '\n'));)
		*line_end = 'n';
	return made_of(word, "_-+=:,./@*%${}") ? word : text("\"%s\"", quoted);
}

const char *compose_literal(const char *s)
{
	return escape(s, "$", "");
}

const char *unit_plain_word(const char *word)
{
	return made_of(word, "_-+=,./@*") ? word : text("\"%s\"", escape(word, "%", "\"\\"));
}

const char *unit_word_fault(const char *word)
{
	if (!*word)
		return "Quadlet drops an empty argument and all that follows it";
	if (streq(word, ";"))
		return "systemd would read a lone ; as the start of a command on the host";
	return NULL;
}

json_t *shell_split(const char *line)
{
	_cleanup_free_ char *word = must(malloc(strlen(line) + 1));
	json_t *words = json_array();

	for (const char *p = line; *(p += strspn(p, " \t\n"));) {
		char quote = '\0', *end = word;

		for (; *p && (quote || !strchr(" \t\n", *p)); p++)
			if (*p == quote)
				quote = '\0';
			else if (!quote && (*p == '"' || *p == '\''))
				quote = *p;
			else if (*p == '\\' && p[1] &&
				 (!quote || (quote == '"' && strchr("\"\\$`", p[1]))))
				*end++ = *++p;
			else
				*end++ = *p;
		if (quote) {
			json_decref(words);
			return NULL;
		}
		*end = '\0';
		j_add_str(words, word);
	}
	return words;
}

const char *compose_quote(const char *s)
{
	/* Characters to escape: YAML treats the first two as line breaks and forbids the others. */
	static const char *const special[] = { "\u2028", "\u2029", "\ufeff", "\ufffe", "\uffff" };
	static const char *const escapes[] = { "\\L", "\\P", "\\uFEFF", "\\uFFFE", "\\uFFFF" };
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (; *s; s++) {
		const char *const *found = NULL;

		FOREACH_ROW(row, special)
			found = startswith(s, *row) ? row : found;
		if (found) {
			fputs(escapes[found - special], f);
			s += strlen(*found) - 1;
		} else {
			fprintf(f, "%s%c", *s == '$' ? "$" : strchr("\"\\", *s) ? "\\" : "", *s);
		}
	}
	return text("\"%s\"", buffer_end(&b));
}
