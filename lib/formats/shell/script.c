#include "lib/formats/shell/script.h"

#include <ctype.h>

#include "lib/formats/shell/builtins.h"
#include "lib/formats/shell/flow.h"
#include "lib/pool.h"

#define BLANKS " \t\r\n"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define PREFIXES \
	"! { } if then else elif fi do done while until esac time sudo env exec command export"
#define NESTING_MAX 3
/* Budget charged for each loop iteration and each word of "$@", in addition to their length. */
#define ITERATION_COST 512
#define PARAMETER_COST 64

struct lexer {
	const char *s;
	int64_t line;
	struct script_scope *scope;
	json_t *assigned; /* the variables that the script itself has set */
	bool shell;
	bool guessed; /* A variable has been set in a branch that may not run. */
	struct flow flow;
	json_t *parameters;    /* The words of "$@", or NULL if they are unknown. */
	const char *separator; /* The operator that ended the last command. */

	json_t *words; /* words of the current command so far */
	char *word;
	size_t length, capacity;
	int64_t word_line; /* 0 between words */
	/* True if part of the current word is unknown. */
	bool open;
	/* 1 + offset of the word's first unquoted < or >, or 0 if there is none. */
	size_t redirection;
};

bool script_is_shell(const char *program)
{
	return in_words("sh bash dash ash zsh", path_name(program));
}

static size_t assigned_name(const char *word)
{
	size_t n = strspn(word, NAME_LETTERS);

	return word[n] == '=' ? n : 0;
}

bool script_assign(json_t *variables, const json_t *word)
{
	const char *s = j_str(word, "value");
	size_t n = assigned_name(s);

	if (n > 0)
		json_object_setn_new(variables, s, n,
				     j_true(word, "open") ? json_false() : j_string(s + n + 1));
	return n > 0;
}

static void put(struct lexer *x, const char *s, size_t n)
{
	if (x->length + n >= x->capacity) {
		x->capacity = 2 * (x->length + n) + 1;
		x->word = must(realloc(x->word, x->capacity));
	}
	memcpy(x->word + x->length, s, n);
	x->length += n;
	x->word[x->length] = '\0';
	x->word_line = x->word_line ?: x->line;
}

static void end_word(struct lexer *x)
{
	if (!x->word_line)
		return;

	json_t *word = j_add_object(x->words);
	j_set_str(word, "value", x->word);
	j_set_int(word, "line", x->word_line);
	if (x->open)
		j_set_bool(word, "open", true);
	if (x->redirection)
		j_set_int(word, "redirection", (int64_t)x->redirection - 1);
	x->length = x->redirection = 0;
	x->word_line = 0;
	x->open = false;
}

static void advance(struct lexer *x, const char *to)
{
	for (; x->s < to; x->s++)
		x->line += *x->s == '\n';
}

/* Copies the text of a substitution, up to `end`, into the word and marks the word as unknown. */
static void put_unknown(struct lexer *x, const char *end)
{
	put(x, x->s, (size_t)(end - x->s));
	x->open = true;
	advance(x, end);
}

/* Returns the position after the bracket or backquote that closes the one at `s`. */
static const char *past_closing(const char *s, char closing)
{
	char opening = *s++;

	for (int depth = 1; *s && depth > 0; s++)
		if (*s == closing)
			depth--;
		else if (*s == opening)
			depth++;
	return s;
}

/* Returns the value of ${name} with a modifier such as ":-x", or NULL if the value is unknown. */
static const char *substitute(const struct lexer *x, const char *name, const char *modifier)
{
	const json_t *own = json_object_get(x->assigned, name);
	const json_t *variable = own ? own : json_object_get(x->scope->variables, name);
	const char *value = json_string_value(variable);
	bool colon = *modifier == ':', set = value && (*value || !colon);

	modifier += colon;
	if (!*modifier || *modifier == '?')
		return value;
	if (json_is_false(variable))
		return NULL;

	const char *word = strpbrk(modifier, "$`\"'") ? NULL : modifier + 1;
	if (*modifier == '+')
		return set ? word : "";
	if (!strchr("-=", *modifier))
		return NULL;
	return set ? value : word;
}

static void note_use(const struct lexer *x, const char *name)
{
	json_t *entry = json_object_get(x->scope->watched, name);

	if (!entry || json_object_get(x->assigned, name))
		return;
	j_set_int(entry, "line", x->word_line ?: x->line);
	json_array_append(x->scope->used, entry);
	json_object_del(x->scope->watched, name);
}

/* Replaces the substitution that ends at `end` with `value`, which is NULL if unknown. */
static void put_value(struct lexer *x, const char *value, const char *end, bool quoted)
{
	bool split = x->shell && !quoted && !(x->length > 0 && assigned_name(x->word));

	if (value && x->scope->budget >= 0)
		x->scope->budget -= (int64_t)strlen(value);
	if (!value || x->scope->budget < 0) {
		put_unknown(x, end);
		return;
	}
	for (; *value; value++)
		if (split && strchr(BLANKS, *value))
			end_word(x);
		else
			put(x, value, 1);
	advance(x, end);
}

static void read_substitution(struct lexer *x, bool quoted)
{
	bool braces = x->s[1] == '{';
	const char *start = x->s + 1 + braces, *after = start + strspn(start, NAME_LETTERS);
	const char *name = text("%.*s", (int)(after - start), start);
	const char *end = braces ? past_closing(x->s + 1, '}') : after;
	const char *value =
		substitute(x, name, text("%.*s", (int)max64(end - after - braces, 0), after));

	note_use(x, name);
	put_value(x, value, end, quoted);
}

static void read_words(struct lexer *x);

/*
 * Returns the output of the command substitution that ends at `end` if it only echoes known words,
 * or else NULL.
 */
static const char *command_output(const struct lexer *x, const char *end)
{
	if (!startswith(x->s, "$(echo ") || end[-1] != ')')
		return NULL;

	const char *script = text("%.*s", (int)(end - x->s - 3), x->s + 2);
	json_auto_t *echo = json_array(), *filter = json_array();
	struct lexer inner = {
		script, x->line, x->scope, x->assigned, .shell = true, .words = echo
	};

	if (contains(script, "$("))
		return NULL;
	read_words(&inner);
	inner.words = filter;
	if (streq(inner.separator, "|"))
		read_words(&inner);
	free(inner.word);
	return *inner.separator ? NULL : shell_echo_output(echo, filter);
}

/* Expands "$@" if it is a whole word and the parameters are known. Returns true if it did. */
static bool read_parameters(struct lexer *x)
{
	const char *after = startswith(x->s, "\"$@\"");

	if (!after || !x->parameters || x->scope->budget < 0 || x->word_line ||
	    !strchr(BLANKS ";&|", *after))
		return false;
	J_FOREACH(word, x->parameters) {
		put_value(x, j_str(word, "value"), x->s, true);
		x->scope->budget -= PARAMETER_COST;
		x->word_line = x->line;
		put(x, "", 0);
		end_word(x);
	}
	advance(x, after);
	return true;
}

/* Reads one character, escape or substitution that is not inside single quotes. */
static void read_piece(struct lexer *x, bool quoted)
{
	const char *s = x->s;

	if (s[0] == '$' && (s[1] == '{' || s[1] == '_' || isalnum((unsigned char)s[1]))) {
		read_substitution(x, quoted);
	} else if (x->shell && s[0] == '$' && s[1] == '(') {
		const char *end = past_closing(s + 1, ')');

		put_value(x, command_output(x, end), end, quoted);
	} else if (x->shell && s[0] == '`') {
		put_unknown(x, past_closing(s, '`'));
	} else {
		s += s[0] == '\\' && s[1] && (!quoted || strchr("\"\\$`", s[1]));
		put(x, s, 1);
		advance(x, s + 1);
	}
}

/* Reads the words of one command, and skips the operator that ends it. */
static void read_words(struct lexer *x)
{
	char quote = '\0';

	x->separator = "";
	while (*x->s) {
		char c = *x->s;

		if (!quote && read_parameters(x))
			continue;
		if (startswith(x->s, "\\\n")) {
			advance(x, x->s + 2);
		} else if (c == quote || (!quote && (c == '"' || c == '\''))) {
			quote = (char)(quote ? '\0' : c);
			put(x, x->s++, 0);
		} else if (quote == '\'') {
			put(x, x->s, 1);
			advance(x, x->s + 1);
		} else if (quote) {
			read_piece(x, true);
		} else if (x->shell && c == '#' && !x->word_line) {
			advance(x, strchrnul(x->s, '\n'));
		} else if (x->shell && (c == '<' || c == '>' || startswith(x->s, "&>"))) {
			size_t n = 1 + (x->s[1] == '&');

			x->redirection = x->redirection ?: x->length + 1;
			put(x, x->s, n);
			advance(x, x->s + n);
		} else if (x->shell && strchr(";&|()\n", c)) {
			x->separator = text("%.*s", 1 + (strchr(";&|", c) && x->s[1] == c), x->s);
			advance(x, x->s + strlen(x->separator));
			break;
		} else if (strchr(BLANKS, c)) {
			end_word(x);
			advance(x, x->s + 1);
		} else {
			read_piece(x, false);
		}
	}
	end_word(x);
}

json_t *script_words(const char *s, int64_t line, struct script_scope *scope)
{
	struct lexer x = { .s = s, .line = line, .scope = scope, .words = json_array() };

	read_words(&x);
	free(x.word);
	return x.words;
}

/*
 * Records a variable assignment. A reassignment that may not run makes the variable unknown, unless
 * the new value contains the old one.
 */
static void note_assignment(struct lexer *x, json_t *word, bool certain)
{
	const char *s = j_str(word, "value");
	size_t n = assigned_name(s);
	const json_t *before = json_object_getn(x->assigned, s, n);

	x->guessed |= !certain;
	if (before && !certain && !contains(s + n + 1, json_string_value(before)))
		json_object_setn_new(x->assigned, s, n, json_false());
	else
		script_assign(x->assigned, word);
}

/*
 * Rewinds to the start of the innermost loop for its next word. Returns false if the loop is done.
 */
static bool begin_iteration(struct lexer *x)
{
	const struct flow_loop *loop = flow_loop(&x->flow);
	const json_t *word = flow_next_iteration(&x->flow);

	if (!word)
		return false;
	x->scope->budget -= x->s - loop->body + ITERATION_COST;
	if (x->scope->budget < 0) {
		x->flow.lost = true;
		json_object_set_new(x->assigned, loop->variable, json_false());
		return false;
	}
	j_set_str(x->assigned, loop->variable, j_str(word, "value"));
	x->s = loop->body;
	x->line = loop->line;
	return true;
}

/*
 * Starts a "for" loop. If its words are unknown, the body is read once with the variable unknown.
 */
static void begin_loop(struct lexer *x, const json_t *words)
{
	const char *variable = j_str(json_array_get(words, 1), "value");

	if (!variable || x->flow.lost)
		return;
	json_object_set_new(x->assigned, variable, json_false());
	if (!j_is(json_array_get(words, 2), "value", "in"))
		return;
	*flow_loop(&x->flow) = (struct flow_loop){ pool_string(variable),
						   shell_literal_words(words, 3), x->s, x->line };
	begin_iteration(x);
}

static json_t *read_command(struct lexer *x, enum truth *ret_runs)
{
	json_t *command = json_pack("{s[] s[]}", "words", "assignments");
	json_t *words = j_get(command, "words");

	json_array_clear(x->words);
	read_words(x);
	j_set_int(command, "line", j_int(json_array_get(x->words, 0), "line"));
	*ret_runs = TRUTH_NO;
	if (x->parameters || flow_in_loop(&x->flow))
		j_set_bool(command, "expanded", true);
	if (j_is(json_array_get(x->words, 0), "value", "done") && begin_iteration(x))
		return command;
	*ret_runs = flow_next(&x->flow, x->words, x->separator);
	J_FOREACH(word, x->words) {
		const char *s = j_str(word, "value");

		if (json_array_size(words) > 0 || !(assigned_name(s) || in_words(PREFIXES, s)))
			json_array_append(words, word);
		else if (assigned_name(s))
			json_array_append(j_get(command, "assignments"), word);
	}
	if (json_array_size(words) == 0 && *ret_runs != TRUTH_NO)
		J_FOREACH(word, j_get(command, "assignments"))
			note_assignment(x, word, *ret_runs == TRUTH_YES);
	if (j_is(json_array_get(words, 0), "value", "for") && *ret_runs != TRUTH_NO)
		begin_loop(x, words);
	/*
	 * Forget the parameters at a function or subshell: a function has its own, and changes made
	 * in a subshell do not outlive it.
	 */
	x->parameters = in_words("( ) | &", x->separator) ?
				NULL :
				shell_parameters_after(x->parameters, words, *ret_runs);
	return command;
}

/* Returns the SCRIPT word of a command such as `bash -euxc SCRIPT`, or NULL. */
static const json_t *inline_script(const json_t *words)
{
	if (script_is_shell(j_str(json_array_get(words, 0), "value")))
		J_FOREACH(word, words)
			if (in_globs("-c,-[a-z]*c", j_str(word, "value")))
				return json_array_get(words, J_INDEX(word) + 1);
	return NULL;
}

static void read_commands(json_t *commands, const char *script, int64_t line,
			  struct script_scope *scope, int depth)
{
	json_auto_t *words = json_array(), *assigned = json_object();
	struct lexer x = { script,	  line,		 scope,
			   assigned,	  .shell = true, .flow = flow_begin(),
			   .words = words };

	while (*x.s) {
		enum truth runs;
		size_t first = json_array_size(commands);
		json_auto_t *command = read_command(&x, &runs);
		const json_t *inner = inline_script(j_get(command, "words"));
		bool conditional = runs == TRUTH_MAYBE || x.guessed;

		if (runs == TRUTH_NO)
			continue;
		if (inner && depth < NESTING_MAX)
			read_commands(commands, j_str(inner, "value"), j_int(inner, "line"), scope,
				      depth + 1);
		else if (j_count(command, "words") + j_count(command, "assignments") > 0)
			json_array_append(commands, command);
		for (size_t i = first; conditional && i < json_array_size(commands); i++)
			j_set_bool(json_array_get(commands, i), "conditional", true);
	}
	free(x.word);
}

json_t *script_commands(const char *script, int64_t line, struct script_scope *scope)
{
	json_t *commands = json_array();

	read_commands(commands, script, line, scope, 0);
	return commands;
}

struct script_operands script_operands(const json_t *command)
{
	struct script_operands operands = { pool_json(json_array()), pool_json(json_array()) };
	const char *pending = NULL; /* A redirection whose target is the next word. */

	J_FOREACH(word, j_get(command, "words")) {
		const char *s = j_str(word, "value");
		size_t n = (size_t)j_int(word, "redirection");

		if (pending) {
			j_add_str(operands.outputs, contains(pending, ">") ? s : NULL);
			pending = NULL;
		} else if (n >= strlen(s)) {
			json_array_append(operands.words, word);
		} else {
			const char *target = s + n + strspn(s + n, "<>&");

			/* Digits before the operator are a file descriptor. */
			if (strspn(s, "0123456789") < n) {
				json_t *copy = json_copy(word);

				j_set_str(copy, "value", text("%.*s", (int)n, s));
				json_array_append_new(operands.words, copy);
			}
			pending = *target ? NULL : s + n;
			j_add_str(operands.outputs, *target && s[n] != '<' ? target : NULL);
		}
	}
	return operands;
}
