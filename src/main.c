/* Entry point: selects the subcommand, parses its options and runs it. */
#include <locale.h>

#include "lib/spelling.h"
#include "src/commands/commands.h"
#include "src/data.h"
#include "src/output/output.h"
#include "src/saved/initial-request.h"

/* The first command is the default when options are given without a command name. */
static const struct command *const commands[] = {
	&check_command,	 &suggest_command, &generate_command, &try_command,
	&verify_command, &status_command,  &audit_command,    &census_command,
	&fleet_command,	 &diff_command,	   &explain_command,
};

static const char *usage(void)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	fputs("Usage: tts-preflight [COMMAND] [OPTION]...\n\n"
	      "Gets a text-to-speech engine onto the right GPU or NPU, and keeps it there.\n\n",
	      f);
	FOREACH_ROW(command, commands)
		fprintf(f, "  %-10s%s\n", (*command)->name, (*command)->summary);
	fputs("\nExamples:\n"
	      "  $ tts-preflight audit compose.yaml\n"
	      "  $ tts-preflight --engine kokoro --device 3090\n"
	      "  $ tts-preflight generate --engine piper --output-dir tts\n"
	      "  $ tts-preflight status\n\n"
	      "With no argument it prints an overview; with options alone it runs check.\n"
	      "Each command has its own --help.\n",
	      f);
	return buffer_end(&b);
}

static const struct command *command_by_name(const char *name)
{
	json_auto_t *names = json_array();

	FOREACH_ROW(command, commands) {
		if (streq((*command)->name, name))
			return *command;
		j_add_str(names, (*command)->name);
	}
	die("unknown command \"%s\"%s", name,
	    either(did_you_mean(name, names), "; see \"tts-preflight --help\""));
}

static void *allocate(size_t size)
{
	return must(malloc(size));
}

int main(int argc, char **argv)
{
	bool named = argc > 1 && argv[1][0] != '-';

	setlocale(LC_CTYPE, "");
	json_set_alloc_funcs(allocate, free);
	if (argc > 1 && in_words("--help -h help", argv[1])) {
		output_text(NULL, usage());
		return EXIT_SUCCESS;
	}
	if (argc > 1 && streq(argv[1 + (named && argc > 2)], "--version")) {
		output_text(NULL, "tts-preflight " VERSION "\n");
		return EXIT_SUCCESS;
	}

	const struct command *command = argc == 1 ? &overview_command :
					named	  ? command_by_name(argv[1]) :
						    commands[0];
	struct request request = options_parse(command, argc - named, argv + named);

	/* output_format() also rejects conflicting --json and --format before any work is done. */
	if (streq(output_format(&request), "nfd") && command != &census_command)
		die("%s does not support the nfd format", command->name);
	data_load();
	deployment_start(&request, command);
	return command->run(&request);
}
