#include <locale.h>

#include "src/commands/commands.h"
#include "src/output/output.h"

/* The first is the default. */
static const struct command *const commands[] = {
	&check_command,	 &census_command, &generate_command, &audit_command,
	&verify_command, &diff_command,	  &explain_command,
};

static const char *usage(void)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	fputs("Usage: tts-preflight [COMMAND] [OPTION]...\n\n"
	      "Gets a text-to-speech engine onto the right GPU or NPU, in a container or not.\n\n",
	      f);
	FOREACH_ROW(command, commands)
		fprintf(f, "  %-10s%s\n", (*command)->name, (*command)->summary);
	fprintf(f, "\nEach has its own --help. The options of %s, the default:\n\n",
		commands[0]->name);
	options_help(f, commands[0]);
	return buffer_end(&b);
}

static const struct command *command_by_name(const char *name)
{
	FOREACH_ROW(command, commands)
		if (streq((*command)->name, name))
			return *command;
	die("no command \"%s\"; see \"tts-preflight --help\"", name);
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

	const struct command *command = named ? command_by_name(argv[1]) : commands[0];
	struct request request = options_parse(command, argc - named, argv + named);

	output_format(&request); /* refuses a contradiction before any work is done */
	return command->run(&request);
}
