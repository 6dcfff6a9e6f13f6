#include "src/options.h"

#include <getopt.h>

#include "lib/number.h"
#include "src/output/output.h"

#define OPTIONS_MAX 96
#define FIRST_OPTION 256 /* above every short option */
#define HELP_COLUMN 26

#define FOREACH_OPTION(row, command)                 \
	FOREACH_ROW(row##_table, (command)->options) \
		for (const struct option_row *row = *row##_table; row && row->name; row++)

void options_help(FILE *f, const struct command *command)
{
	FOREACH_OPTION(row, command) {
		const char *usage = text("  --%s %s", row->name, either(row->argument, ""));

		if (strlen(usage) >= HELP_COLUMN)
			fprintf(f, "%s\n%*s%s\n", usage, HELP_COLUMN, "", row->help);
		else
			fprintf(f, "%-*s%s\n", HELP_COLUMN, usage, row->help);
	}
	fputs("\nSee tts-preflight(1).\n", f);
}

static json_t *parse_choice(const struct option_row *row, const char *value)
{
	json_auto_t *choices = j_split(row->argument, "|");

	if (!j_has(choices, value))
		die("--%s: \"%s\" is not one of %s", row->name, value, j_join(choices, ", "));
	return json_string(value);
}

static json_t *parse_value(const struct option_row *row, const char *value)
{
	if (row->type == OPTION_FLAG)
		return json_true();
	if (!*value)
		die("--%s: the value is empty", row->name);
	if (row->type == OPTION_CHOICE)
		return parse_choice(row, value);
	if (row->type == OPTION_SIZE) {
		if (parse_size(value) < 0)
			die("--%s: \"%s\" is not a size such as 4GiB, 3.5GB or 4096MiB", row->name,
			    value);
		return json_integer(parse_size(value));
	}
	if (row->type == OPTION_COUNT) {
		int64_t n = parse_number(value, 10);

		if (n < 1 || n > UINT16_MAX)
			die("--%s: \"%s\" is not a number from 1 to %d", row->name, value,
			    UINT16_MAX);
		return json_integer(n);
	}
	if (row->type == OPTION_REAL) {
		char *end;
		double x = strtod(value, &end);

		if (*end || !(x > 0 && x <= 1e6))
			die("--%s: \"%s\" is not a number above 0 and up to a million", row->name,
			    value);
		return json_real(x);
	}

	json_t *string = json_string(value);
	if (!string)
		die("--%s: \"%s\" is not UTF-8", row->name, value);
	return string;
}

static _Noreturn void show_help(const struct command *command)
{
	struct buffer b;

	fprintf(buffer_begin(&b), "Usage: tts-preflight %s [OPTION]... %s\n\n%s.\n\n",
		command->name, either(command->operands, ""), command->summary);
	options_help(b.f, command);
	output_text(NULL, buffer_end(&b));
	_exit(EXIT_SUCCESS);
}

json_t *options_parse(const struct command *command, int argc, char **argv)
{
	struct option options[OPTIONS_MAX + 2] = { { "help", no_argument, NULL, 'h' } };
	const struct option_row *rows[OPTIONS_MAX];
	json_t *args = json_object();
	int n = 0, found;

	FOREACH_OPTION(row, command) {
		rows[n] = row;
		options[n + 1] = (struct option){ row->name, row->type != OPTION_FLAG, NULL,
						  FIRST_OPTION + n };
		n++;
	}
	while ((found = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (found == 'h')
			show_help(command);
		if (found == ':')
			die("%s needs a value", argv[optind - 1]);
		if (found < FIRST_OPTION || found >= FIRST_OPTION + n)
			die("%s has no option %s; see \"tts-preflight %s --help\"", command->name,
			    optopt > 0 && optopt < FIRST_OPTION ? text("-%c", optopt) :
								  argv[optind - 1],
			    command->name);

		const struct option_row *row = rows[found - FIRST_OPTION];
		if (row->type == OPTION_LIST)
			json_array_append_new(j_array(args, row->name), parse_value(row, optarg));
		else
			json_object_set_new(args, row->name, parse_value(row, optarg));
	}
	if (optind < argc && !command->operands)
		die("%s takes no argument such as \"%s\"", command->name, argv[optind]);
	while (optind < argc)
		j_add_str(j_array(args, "operands"), argv[optind++]);
	return args;
}

void options_exclude(const json_t *args, const char *one, const char *other)
{
	if (j_get(args, one) && j_get(args, other))
		die("--%s and --%s exclude each other", one, other);
}

double option_real(const json_t *args, const char *name, double fallback)
{
	return j_get(args, name) ? j_real(args, name) : fallback;
}
