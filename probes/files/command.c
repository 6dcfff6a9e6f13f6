/* Parses the command line given with --command as the caller's shell would, without running it. */
#include "probes/files/command.h"

#include "lib/edit/source.h"
#include "lib/file.h"
#include "lib/formats/run-line.h"
#include "lib/formats/shell/script.h"
#include "probes/files/manager-environment.h"

/*
 * Replaces common shell substitutions, such as $(pwd), whose output is known without running them.
 */
static const char *with_known_substitutions(const char *line)
{
	const struct {
		const char *written, *value;
		const char *literal_in; /* The quotes inside which the shell does not expand it. */
	} known[] = {
		{ "$(pwd)", "${PWD}", "'" },
		{ "`pwd`", "${PWD}", "'" },
		{ "$(id -u)", text("%u", getuid()), "'" },
		{ "$(id -g)", text("%u", getgid()), "'" },
		{ " ~/", " ${HOME}/", "'\"" },
		/*
		 * PowerShell's line continuation is kept as a word, so that a rule can report it.
		 */
		{ " `\r\n", " '`'\n" },
		{ " `\n", " '`'\n" },
		{ "\r\n", "\n" },
	};
	struct buffer b;
	FILE *f = buffer_begin(&b);
	bool in_comment = false;
	int quote = '\0';

	for (const char *start = line; *line;) {
		const char *rest = NULL;
		bool escaped = line > start && line[-1] == '\\' && quote != '\'';

		FOREACH_ROW(row, known)
			if (!rest && !(quote && strchr(either(row->literal_in, ""), quote)) &&
			    (rest = startswith(line, row->written)))
				fputs(row->value, f);
		if (!rest)
			fputc(*line, f);
		if (!quote && *line == '#' && (line == start || strchr(" \t\n", line[-1])))
			in_comment = true;
		in_comment = in_comment && *line != '\n';
		if (!in_comment && !escaped &&
		    (quote ? *line == quote : strchr("'\"", *line) != NULL))
			quote = quote ? '\0' : *line;
		line = rest ?: line + 1;
	}
	return buffer_end(&b);
}

static json_t *parsed_run(const json_t *words, struct run_line line, bool as_root)
{
	json_t *parsed = json_pack("{ss ss ss s[]}", "format", "command", "runtime", line.runtime,
				   "file", COMMAND_SOURCE, "words");

	j_set_str(parsed, "directory", real_path("."));
	j_set_str(parsed, "owner", as_root ? "root" : NULL);
	J_FOREACH(word, words)
		if (J_INDEX(word) >= line.rest)
			json_array_append(j_get(parsed, "words"), word);
	return parsed;
}

json_t *command_read(const char *line)
{
	json_auto_t *variables = json_object();
	struct script_scope scope = { variables, MIB };

	for (char **variable = environ; *variable; variable++)
		environment_assign(variables, *variable);
	j_set_str(variables, "PWD", real_path("."));
	line = source_remember(COMMAND_SOURCE, NULL, line)->text;

	json_auto_t *commands = script_commands(with_known_substitutions(line), 1, &scope);
	J_FOREACH(command, commands) {
		json_auto_t *values = json_array();

		J_FOREACH(word, j_get(command, "words"))
			j_add_str(values, j_str(word, "value"));

		struct run_line found = run_line_find(values);
		if (streq(found.verb, "run"))
			return parsed_run(j_get(command, "words"), found,
					  contains(line, text("sudo %s", found.runtime)));
	}
	die("--command: expected a \"docker run\" or \"podman run\" line");
}
