#include "lib/formats/containerfile.h"

#include <ctype.h>
#include <strings.h>

#include "lib/formats/shell/script.h"
#include "lib/number.h"
#include "lib/quote.h"

#define BLANKS " \t\r"
#define INSTRUCTIONS                                                                            \
	"ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER ONBUILD RUN " \
	"SHELL STOPSIGNAL USER VOLUME WORKDIR"
#define SUBSTITUTION_BUDGET MIB

struct parser {
	json_t *file;
	const json_t *arguments;
	char *rest; /* unread input, or NULL at the end of the file */
	int64_t line;
	char escape;

	json_t *globals;      /* the ARGs before the first FROM */
	json_t *environments; /* each stage's ENV, which a child stage inherits */
	json_t *declarations; /* each stage's ARGs, which a child stage inherits too */
	json_t *stage, *environment, *declared;
	struct script_scope scope;
};

struct instruction {
	const char *name;
	const char *rest; /* arguments, with a backslash and newline at each continuation */
	int64_t line;
};

static void set_fault(struct parser *p, int64_t line, const char *message)
{
	j_set_str(j_object(p->file, "fault"), "message", message);
	j_set_int(j_object(p->file, "fault"), "line", line);
	p->rest = NULL;
}

static char *next_line(struct parser *p)
{
	char *s = strsep(&p->rest, "\n");

	for (size_t n = strlen(s); n > 0 && strchr(BLANKS, s[n - 1]); n--)
		s[n - 1] = '\0';
	p->line++;
	return s;
}

static bool is_comment(const char *s)
{
	char first = s[strspn(s, BLANKS)];

	return first == '#' || first == '\0'; /* Empty lines are treated like comments. */
}

static void read_directives(struct parser *p)
{
	while (p->rest && *p->rest == '#') {
		json_auto_t *fields = j_split(next_line(p), BLANKS "#=");

		if (json_array_size(fields) != 2)
			return;
		if (strcasecmp(j_at(fields, 0), "escape") == 0 && streq(j_at(fields, 1), "`"))
			p->escape = '`';
	}
}

static const char *skip_blanks(const char *s)
{
	while (*(s += strspn(s, BLANKS)) == '\\' && s[1] == '\n')
		s += 2;
	return s;
}

static struct instruction read_instruction(struct parser *p, char *s)
{
	struct instruction in = { .line = p->line };
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (s += strspn(s, BLANKS); s; s = p->rest ? next_line(p) : NULL) {
		size_t n = is_comment(s) ? 0 : strlen(s) - 1;

		if (!is_comment(s) && s[n] != p->escape) {
			fputs(s, f);
			break;
		}
		fprintf(f, "%.*s\\\n", (int)n, s);
	}

	const char *all = buffer_end(&b);
	char *name = text("%.*s", (int)strcspn(all, BLANKS "\\"), all);
	for (char *c = name; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	in.name = name;
	in.rest = all + strlen(name);
	return in;
}

/* Consumes the lines of a heredoc from the input, and returns its body. */
static const char *read_heredoc(struct parser *p, const char *delimiter, int64_t line)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	while (p->rest) {
		const char *s = next_line(p);

		if (streq(s + strspn(s, "\t"), delimiter))
			return buffer_end(&b);
		fprintf(f, "%s\n", s);
	}
	set_fault(p, line, text("the heredoc %s never ends", delimiter));
	return buffer_end(&b);
}

/*
 * Returns the delimiter of the next unquoted <<EOF, <<-EOF or <<"EOF", and advances `at` past it.
 * Returns NULL if there is none.
 */
static const char *next_delimiter(const char **at)
{
	char quote = '\0';

	for (const char *s = *at; *s; s++) {
		const char *word =
			quote || !strchr(BLANKS "\n", *s) ? NULL : startswith(s + 1, "<<");

		if (*s == '\\' && s[1] && s[1] != '\n')
			s++;
		else if (*s == quote || (!quote && strchr("\"'", *s)))
			quote = (char)(quote ? '\0' : *s);
		if (!word)
			continue;
		word += *word == '-';

		const char *name = word + strspn(word, "\"'");
		int n = (int)strcspn(name, BLANKS "\"'\\<>|&;");
		if (isalpha((unsigned char)*name) || *name == '_') {
			*at = name + n + (name > word && name[n]);
			return text("%.*s", n, name);
		}
	}
	return NULL;
}

static void add_steps(struct parser *p, const char *instruction, const json_t *steps)
{
	J_FOREACH(step, steps) {
		j_set_str(step, "instruction", instruction);
		json_array_append(j_array(p->stage, "steps"), step);
	}
}

/* Converts the exec form, ["a", "b"], to the shell form. Any other text is returned unchanged. */
static const char *shell_form(const char *rest)
{
	if (*skip_blanks(rest) != '[')
		return rest;

	char *joined = text("%s", rest);
	for (char *fold = joined; (fold = strstr(fold, "\\\n"));)
		fold[0] = fold[1] = ' ';

	json_auto_t *words = json_loads(joined, 0, NULL);
	return words ? shell_join(words) : rest;
}

/* True if a command runs its heredoc as a shell script, as "<<EOF" and "bash -e <<EOF" do. */
static bool runs_heredoc(const json_t *command)
{
	bool heredoc = false;

	J_FOREACH(word, j_get(command, "words")) {
		const char *s = j_str(word, "value");

		if (!script_is_shell(s) && !in_globs("<<*,-*,pipefail", s))
			return false;
		heredoc |= startswith(s, "<<") != NULL;
	}
	return heredoc;
}

/* Records the earlier stages that --from=NAME or --mount=...,from=NAME takes files from. */
static void note_sources(struct parser *p, json_t *words)
{
	J_FOREACH(word, words) {
		json_auto_t *fields = j_split(startswith(j_str(word, "value"), "--"), "=,");

		J_FOREACH_STR(field, fields) {
			const char *name = j_at(fields, J_INDEX(field) + 1);
			int64_t index =
				streq(field, "from") ? containerfile_stage(p->file, name) : -1;

			if (index < 0)
				continue;
			json_array_append_new(j_array(p->stage, "sources"), json_integer(index));
			j_set_int(word, "stage", index);
		}
	}
}

static void parse_run(struct parser *p, const struct instruction *in)
{
	const char *script = in->rest, *at = in->rest, *delimiter;
	int64_t line = in->line;

	while (startswith(skip_blanks(script), "--"))
		script = skip_blanks(script) + strcspn(skip_blanks(script), BLANKS "\\");
	for (const char *s = in->rest; s < script; s++)
		line += *s == '\n';

	json_auto_t *flags =
		script_words(text("%.*s", (int)(script - in->rest), in->rest), line, &p->scope);
	json_auto_t *commands = script_commands(shell_form(script), line, &p->scope);
	bool is_script =
		json_array_size(commands) == 1 && runs_heredoc(json_array_get(commands, 0));

	while ((delimiter = next_delimiter(&at))) {
		int64_t first = p->line + 1;
		const char *body = read_heredoc(p, delimiter, in->line);

		if (is_script &&
		    (!startswith(body, "#!") || contains(body, "sh\n") || contains(body, "sh -"))) {
			json_decref(commands);
			commands = script_commands(body, first, &p->scope);
		}
	}
	note_sources(p, flags);
	if (json_array_size(commands) > 0)
		j_set(json_array_get(commands, 0), "flags", flags);
	add_steps(p, "RUN", commands);
}

int64_t containerfile_stage(const json_t *file, const char *name)
{
	int64_t index = parse_number(name, 10);

	J_FOREACH(stage, j_get(file, "stages"))
		if (name && strcasecmp(either(j_str(stage, "name"), " "), name) == 0)
			index = (int64_t)J_INDEX(stage);
	return index < (int64_t)j_count(file, "stages") ? index : UNKNOWN;
}

/* Starts a stage with the variables of its parent, where an ENV overrides an ARG. */
static void inherit_variables(struct parser *p, int64_t parent, bool computed_base)
{
	const char *name;
	json_t *argument;

	p->environment = j_add_object(p->environments);
	p->declared = j_add_object(p->declarations);
	json_object_update(p->environment, json_array_get(p->environments, (size_t)parent));
	json_decref(p->scope.variables);
	p->scope.variables = json_copy(p->environment);
	p->scope.used = j_array(p->stage, "inherited");
	json_object_foreach(json_array_get(p->declarations, (size_t)parent), name, argument) {
		if (json_object_get(p->environment, name))
			continue;

		json_t *copy = json_copy(argument);
		if (computed_base)
			j_set_bool(copy, "computed_base", true);
		json_object_set_new(p->declared, name, copy);
		json_object_set(p->scope.watched, name, copy);
		json_object_set(p->scope.variables, name, json_object_get(copy, "value"));
	}
}

static void parse_from(struct parser *p, const struct instruction *in)
{
	json_decref(p->scope.variables);
	p->scope.variables = json_incref(p->globals);
	json_object_clear(p->scope.watched);

	json_auto_t *words = script_words(in->rest, in->line, &p->scope);
	size_t flags = 0;
	while (startswith(j_str(json_array_get(words, flags), "value"), "--"))
		flags++;

	const json_t *base = json_array_get(words, flags);
	int64_t parent = containerfile_stage(p->file, j_str(base, "value"));
	size_t n = json_array_size(words) - flags;

	if (n != 1 && n != 3)
		set_fault(p, in->line,
			  "FROM takes an image, an optional AS NAME, and nothing else");
	else if (j_count(p->file, "stages") == CONTAINERFILE_STAGES_MAX)
		set_fault(p, in->line,
			  text("more stages than the limit of %d", CONTAINERFILE_STAGES_MAX));
	if (j_get(p->file, "fault"))
		return;
	p->stage = j_add_object(j_array(p->file, "stages"));
	j_set_str(p->stage, "name", j_str(json_array_get(words, flags + 2), "value"));
	j_set_str(p->stage, "base", j_str(base, "value"));
	j_set_bool(p->stage, "open", j_true(base, "open"));
	j_set_int(p->stage, "index", (int64_t)j_count(p->file, "stages") - 1);
	j_set_int(p->stage, "parent", parent);
	j_set_int(p->stage, "line", in->line);
	j_array(p->stage, "steps");
	inherit_variables(p, parent, contains(in->rest, "$"));
}

/*
 * Handles one word of an ARG instruction. A --build-arg overrides the default. An ARG with neither
 * takes the value of the global ARG, or else keeps its inherited value. `word` is rewritten to the
 * resulting NAME=VALUE.
 */
static void declare_argument(struct parser *p, json_t *word, bool computed)
{
	const char *s = j_str(word, "value"), *name = text("%.*s", (int)strcspn(s, "="), s);
	const char *fallback = startswith(s + strlen(name), "=");
	json_t *given = json_object_get(p->arguments, name);
	json_t *outer = given ?: json_object_get(p->globals, name);

	if (json_object_get(p->environment, name))
		return;
	if (fallback && !given)
		script_assign(p->scope.variables, word);
	else if (outer)
		j_set(p->scope.variables, name, outer);
	else
		return;
	json_object_del(p->scope.watched, name);

	json_t *value = json_object_get(p->scope.variables, name);
	if (!p->stage || !value)
		return;

	json_t *argument = json_pack("{sO}", "value", value);
	j_set_str(argument, "name", name);
	j_set_str(argument, "default", j_true(word, "open") ? NULL : fallback);
	j_set_bool(argument, "computed_default", computed && fallback && !given);
	json_object_set_new(p->declared, name, argument);
	if (json_is_string(value))
		j_set_str(word, "value", text("%s=%s", name, json_string_value(value)));
}

static void declare_variable(struct parser *p, const json_t *word)
{
	const char *s = j_str(word, "value");

	if (!script_assign(p->environment, word))
		return;
	script_assign(p->scope.variables, word);
	json_object_deln(p->scope.watched, s, strcspn(s, "="));
}

/* Converts the legacy form "ENV NAME some value" to the single word "NAME=some value". */
static void join_old_form(json_t *words)
{
	json_t *first = json_array_get(words, 0);
	json_auto_t *rest = json_array();

	if (!first || contains(j_str(first, "value"), "="))
		return;
	J_FOREACH(word, words) {
		if (word != first)
			j_add_str(rest, j_str(word, "value"));
		if (j_true(word, "open"))
			j_set_bool(first, "open", true);
	}
	j_set_str(first, "value", text("%s=%s", j_str(first, "value"), j_join(rest, " ")));
	while (json_array_size(words) > 1)
		json_array_remove(words, json_array_size(words) - 1);
}

static void parse_other(struct parser *p, const struct instruction *in)
{
	json_auto_t *words = script_words(shell_form(in->rest), in->line, &p->scope);
	const char *at = in->rest, *delimiter;
	bool env = streq(in->name, "ENV"), arg = streq(in->name, "ARG");

	if (env)
		join_old_form(words);
	J_FOREACH(word, words)
		if (arg)
			declare_argument(p, word, contains(in->rest, "$"));
		else if (env)
			declare_variable(p, word);
	while (in_words("ADD COPY ONBUILD", in->name) && (delimiter = next_delimiter(&at)))
		read_heredoc(p, delimiter, in->line);

	json_auto_t *steps = json_pack("[{sI sO}]", "line", (json_int_t)in->line,
				       env || arg ? "assignments" : "words", words);
	if (streq(in->name, "COPY"))
		note_sources(p, words);
	if (p->stage)
		add_steps(p, in->name, steps);
}

static void parse_instruction(struct parser *p, char *s)
{
	struct instruction in = read_instruction(p, s);

	if (!in_words(INSTRUCTIONS, in.name))
		set_fault(p, in.line, text("\"%.40s\" is not an instruction", in.name));
	else if (streq(in.name, "FROM"))
		parse_from(p, &in);
	else if (!p->stage && !streq(in.name, "ARG"))
		set_fault(p, in.line, text("%s comes before any FROM", in.name));
	else if (streq(in.name, "RUN"))
		parse_run(p, &in);
	else
		parse_other(p, &in);
}

json_t *containerfile_parse(const char *content, const json_t *arguments)
{
	_cleanup_free_ char *copy = must(strdup(either(startswith(content, "\ufeff"), content)));
	json_auto_t *globals = json_object(), *environments = json_array();
	json_auto_t *declarations = json_array(), *watched = json_object();
	struct parser p = {
		.file = json_pack("{s[]}", "stages"),
		.arguments = arguments,
		.rest = copy,
		.escape = '\\',
		.globals = globals,
		.environments = environments,
		.declarations = declarations,
		.scope = { json_incref(globals), SUBSTITUTION_BUDGET, watched },
	};

	read_directives(&p);
	while (p.rest) {
		char *s = next_line(&p);

		if (!is_comment(s))
			parse_instruction(&p, s);
	}
	if (!p.stage && !j_get(p.file, "fault"))
		set_fault(&p, 1, "there is no FROM instruction");
	json_decref(p.scope.variables);
	return p.file;
}
