#include "src/options.h"

#include <getopt.h>

#include "lib/number.h"
#include "lib/pool.h"
#include "src/option-pairs.h"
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

		if (in_words(command->unused, row->name))
			continue;
		if (strlen(usage) >= HELP_COLUMN)
			fprintf(f, "%s\n%*s%s\n", usage, HELP_COLUMN, "", row->help);
		else
			fprintf(f, "%-*s%s\n", HELP_COLUMN, usage, row->help);
	}
	fputs("\nSee tts-preflight(1).\n", f);
}

static const char *parse_text(const struct option_row *row, const char *value)
{
	json_auto_t *string = json_string(value);

	if (!string)
		die("--%s: \"%s\" is not UTF-8", row->name, value);
	return value;
}

static const char *parse_choice(const struct option_row *row, const char *value)
{
	json_auto_t *choices = j_split(row->argument, "|");

	if (!j_has(choices, value))
		die("--%s: \"%s\" is not one of %s", row->name, value, j_join(choices, ", "));
	return value;
}

static int64_t parse_bytes(const struct option_row *row, const char *value)
{
	if (parse_size(value) < 0)
		die("--%s: \"%s\" is not a size such as 4GiB, 3.5GB or 4096MiB", row->name, value);
	return parse_size(value);
}

static int64_t parse_count(const struct option_row *row, const char *value)
{
	int64_t n = parse_number(value, 10);

	if (n < 1 || n > UINT16_MAX)
		die("--%s: \"%s\" is not a number from 1 to %d", row->name, value, UINT16_MAX);
	return n;
}

static double parse_real(const struct option_row *row, const char *value)
{
	char *end;
	double x = strtod(value, &end);

	if (*end || !(x > 0 && x <= 1e6))
		die("--%s: \"%s\" is not a number above 0 and up to a million", row->name, value);
	return x;
}

static void append(json_t **list, const char *value)
{
	if (!*list)
		*list = pool_json(json_array());
	j_add_str(*list, value);
}

static void store(struct request *request, const struct option_row *row, const char *value)
{
	void *member = (char *)request + row->offset;

	if (row->type != TAKES_NOTHING && !*value)
		die("--%s: the value is empty", row->name);
	switch (row->type) {
	case TAKES_NOTHING:
		*(bool *)member = true;
		break;
	case TAKES_TEXT:
		*(const char **)member = parse_text(row, value);
		break;
	case TAKES_TEXTS:
		append(member, parse_text(row, value));
		break;
	case TAKES_CHOICE:
		*(const char **)member = parse_choice(row, value);
		break;
	case TAKES_SIZE:
		*(int64_t *)member = parse_bytes(row, value);
		break;
	case TAKES_COUNT:
		*(int64_t *)member = parse_count(row, value);
		break;
	case TAKES_REAL:
		*(double *)member = parse_real(row, value);
		break;
	}
}

/*
 * Scripts put their defaults first and override them later, so a later setting wins, and that is
 * said. A second census is no setting: whoever gives two expects both to be judged.
 */
static void remember(json_t *given, const struct option_row *row, const char *value)
{
	const char *earlier = text("%s", either(j_str(given, row->name), ""));

	j_set_str(given, row->name, either(value, ""));
	if (!*earlier || !value || row->type == TAKES_TEXTS || streq(earlier, value))
		return;
	if (streq(row->name, "census"))
		die("--census takes one file, and was given \"%s\" and \"%s\"", earlier, value);
	notice("--%s takes one value, so \"%s\" replaces \"%s\"", row->name, value, earlier);
}

/* Nobody means "--need 4" as bytes. But an installed gate that says so must keep working. */
static bool lacks_unit(const struct option_row *row, const char *value, const json_t *given)
{
	return row->type == TAKES_SIZE && !value[strspn(value, "0123456789. ")] &&
	       strpbrk(value, "123456789") && parse_size(value) < MIB &&
	       !json_object_get(given, "gate");
}

static void check_given(const struct command *command, const json_t *given)
{
	FOREACH_OPTION(row, command) {
		const char *value = json_string_value(json_object_get(given, row->name));

		if (value && in_words(command->unused, row->name))
			die("%s has no use for --%s: %s", command->name, row->name,
			    command->why_unused);
		if (value && lacks_unit(row, value, given))
			die("--%s: \"%s\" needs a unit, as in %sGiB or %sMiB", row->name, value,
			    value, value);
	}
	option_pairs_check(command->name, given);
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

struct request options_parse(const struct command *command, int argc, char **argv)
{
	struct option options[OPTIONS_MAX + 2] = { { "help", no_argument, NULL, 'h' } };
	const struct option_row *rows[OPTIONS_MAX];
	struct request request = { .need = UNKNOWN, .reserve = UNKNOWN };
	json_auto_t *given = json_object();
	int n = 0, found;

	FOREACH_OPTION(row, command) {
		rows[n] = row;
		options[n + 1] = (struct option){ row->name, row->type != TAKES_NOTHING, NULL,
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
		store(&request, rows[found - FIRST_OPTION], optarg);
		remember(given, rows[found - FIRST_OPTION], optarg);
	}
	check_given(command, given);
	if (optind < argc && !command->operands)
		die("%s takes no argument such as \"%s\"", command->name, argv[optind]);
	while (optind < argc)
		append(&request.operands, argv[optind++]);
	return request;
}
