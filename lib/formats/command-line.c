#include "lib/formats/command-line.h"

struct parser {
	const json_t *words;
	const struct command_syntax *syntax;
	struct command_line line; /* `line.end` is the index of the current word. */
};

static const char *word_at(const json_t *words, size_t index)
{
	const json_t *word = json_array_get(words, index);

	return either(json_string_value(word), j_str(word, "value"));
}

static const char *canonical_name(const struct command_syntax *syntax, const char *name)
{
	size_t length = strlen(name);

	for (const char *s = syntax->aliases; s && *s; s += strcspn(s, " "), s += *s == ' ')
		if (strncmp(s, name, length) == 0 && s[length] == '=')
			return text("%.*s", (int)strcspn(s + length + 1, " "), s + length + 1);
	return name;
}

static bool takes_value(const struct command_syntax *syntax, const char *name)
{
	return syntax->switches ? !in_words(syntax->switches, name) :
				  in_words(syntax->valued, name);
}

/* `joined` points to a value inside the current word, or is NULL. */
static void add_argument(struct parser *p, const char *name, const char *joined)
{
	size_t first = p->line.end;
	const char *word = word_at(p->words, first), *value = joined;

	if (!joined && takes_value(p->syntax, name) && word_at(p->words, first + 1))
		value = word_at(p->words, ++p->line.end);
	LIST_APPEND(p->line.arguments,
		    POOL_NEW(struct argument, name,
			     joined ? text("%.*s", (int)(joined - word), word) : "",
			     pool_string(either(value, "")), value != NULL, first, p->line.end));
}

static void add_long_option(struct parser *p, const char *word)
{
	const char *equals = strchrnul(word, '=');

	add_argument(p, canonical_name(p->syntax, text("%.*s", (int)(equals - word), word)),
		     *equals ? equals + 1 : NULL);
}

/*
 * Parses bundled short options such as -it. The first option that takes a value gets the rest of
 * the word.
 */
static void add_short_options(struct parser *p, const char *word)
{
	for (const char *s = word + 1; *s; s++) {
		const char *name = canonical_name(p->syntax, text("-%c", *s));

		if (s[1] == '=' || takes_value(p->syntax, name)) {
			add_argument(p, name, s[1] ? s + 1 + (s[1] == '=') : NULL);
			return;
		}
		add_argument(p, name, NULL);
	}
}

struct command_line command_line_parse(const json_t *words, size_t first,
				       const struct command_syntax *syntax)
{
	struct parser p = { words, syntax, { .end = first } };
	bool only_operands = false;

	for (const char *word; (word = word_at(words, p.line.end)); p.line.end++) {
		bool is_option = !only_operands && word[0] == '-' && word[1];

		if (!is_option && syntax->stops_at_operand)
			break;
		if (!is_option)
			add_argument(&p, "", word);
		else if (streq(word, "--"))
			only_operands = true;
		else if (word[1] == '-')
			add_long_option(&p, word);
		else
			add_short_options(&p, word);
	}
	return p.line;
}

/*
 * Guesses whether a word is an option or a value. After an option, a word such as "-x7Qz" is more
 * likely a value than another option.
 */
static struct argument guess_argument(const char *previous, const char *word, size_t index)
{
	int n = (int)strcspn(word, "=");
	bool follows_option = *previous == '-' && !contains(previous, "=");

	if (*word == '-' && made_of(text("%.*s", n, word), "-_.") &&
	    (word[n] || *previous != '-' || word[1] == '-' || n == 2))
		return (struct argument){ text("%.*s", n, word),
					  text("%.*s", n + 1, word),
					  word + n + (word[n] == '='),
					  word[n] == '=',
					  index,
					  index };
	return (struct argument){ follows_option ? previous : "", "",	word, true,
				  index - follows_option,	  index };
}

struct command_line command_line_guess(const json_t *words)
{
	struct command_line line = { 0 };
	const char *previous = "";

	for (const char *word; (word = pool_string(word_at(words, line.end))); line.end++) {
		struct argument argument = guess_argument(previous, word, line.end);

		LIST_APPEND(line.arguments, pool_copy(&argument, sizeof(argument)));
		previous = word;
	}
	return line;
}

struct argument argument_of(const char *word)
{
	return guess_argument("", word, 0);
}

const struct argument *command_line_last(struct command_line line, const char *names)
{
	const struct argument *last = NULL;

	FOREACH_ITEM(argument, line.arguments)
		if (argument->has_value && *argument->name && in_words(names, argument->name))
			last = argument;
	return last;
}

json_t *command_line_values(struct command_line line, const char *names)
{
	json_t *values = pool_json(json_array());

	FOREACH_ITEM(argument, line.arguments)
		if (argument->has_value && *argument->name && in_words(names, argument->name))
			j_add_str(values, argument->value);
	return values;
}
