#include "src/options.h"

#include <getopt.h>

#include "lib/number.h"
#include "lib/pool.h"
#include "lib/secret.h"
#include "lib/spelling.h"
#include "src/option-pairs.h"
#include "src/output/output.h"

#define OPTIONS_MAX 96
#define FIRST_OPTION 256 /* getopt_long() value of the first long option; above any char. */
#define HELP_COLUMN 26

#define FOREACH_OPTION(row, command)                                                       \
	FOREACH_ROW(row##_table, (command)->options)                                       \
		for (const struct option_row *row = *row##_table; row && row->name; row++) \
			if (*row->name)

static void put_option(FILE *f, const struct option_row *row)
{
	const char *usage = text("  --%s %s", row->name, either(row->argument, ""));

	if (strlen(usage) >= HELP_COLUMN)
		fprintf(f, "%s\n%*s%s\n", usage, HELP_COLUMN, "", row->help);
	else
		fprintf(f, "%-*s%s\n", HELP_COLUMN, usage, row->help);
}

static void put_options(FILE *f, const struct command *command)
{
	json_auto_t *common = j_split(command->common, " ");
	const char *heading = NULL;

	fputs(command->common ? "\nCommon options:\n" : "", f);
	J_FOREACH_STR(name, common)
		FOREACH_OPTION(row, command)
			if (streq(row->name, name))
				put_option(f, row);
	FOREACH_ROW(table, command->options)
		for (const struct option_row *row = *table; row && row->name; row++) {
			if (!*row->name)
				heading = row->help;
			if (!*row->name || j_has(common, row->name) ||
			    in_words(command->unused, row->name))
				continue;
			if (heading)
				fprintf(f, "\n%s:\n", heading);
			heading = NULL;
			put_option(f, row);
		}
}

static const char *parse_text(const struct option_row *row, const char *value)
{
	json_auto_t *string = json_string(value);

	if (!string)
		die("--%s: \"%s\" is not UTF-8", row->name, secret_hide_quoted(value));
	return value;
}

static const char *parse_choice(const struct option_row *row, const char *value)
{
	json_auto_t *choices = j_split(row->argument, "|");

	if (!j_has(choices, value))
		die("--%s: \"%s\" is not one of %s%s", row->name, value, j_join(choices, ", "),
		    either(did_you_mean(value, choices), ""));
	return value;
}

static int64_t parse_bytes(const struct option_row *row, const char *value)
{
	if (streq(row->argument, "RATE") && endswith(value, "/s"))
		value = text("%.*s", (int)strlen(value) - 2, value);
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

json_t *option_value(const struct request *request, const struct option_row *row)
{
	const void *member = (const char *)request + row->offset;

	switch (row->type) {
	case TAKES_NOTHING:
		return *(const bool *)member ? json_true() : NULL;
	case TAKES_TEXT:
	case TAKES_CHOICE:
		return *(const char *const *)member ? j_string(*(const char *const *)member) : NULL;
	case TAKES_TEXTS:
		return json_deep_copy(*(json_t *const *)member);
	case TAKES_SIZE:
		return *(const int64_t *)member >= 0 ?
			       j_string(exact_size(*(const int64_t *)member)) :
			       NULL;
	case TAKES_COUNT:
		return *(const int64_t *)member > 0 ? json_integer(*(const int64_t *)member) : NULL;
	case TAKES_REAL:
		return *(const double *)member > 0 ? json_real(*(const double *)member) : NULL;
	}
	return NULL;
}

void option_set(struct request *request, const struct option_row *row, const json_t *value)
{
	if (row->type == TAKES_TEXTS)
		*(json_t **)(void *)((char *)request + row->offset) =
			pool_json(json_deep_copy(value));
	else if (!json_is_false(value))
		store(request, row, pool_string(j_show(value, "")));
}

/*
 * Records an option in `given`. If a single-valued option is repeated, the last value wins and a
 * notice is printed, because scripts often put defaults first and override them later. A repeated
 * --census is an error instead, because the user would expect both files to be checked.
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

/*
 * True if a small size has no unit suffix: nobody means 4 bytes by "--need 4". With --gate such a
 * size is accepted, because units that are already installed must keep starting.
 */
static bool lacks_size_suffix(const struct option_row *row, const char *value, const json_t *given)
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
			die("%s does not accept --%s: %s", command->name, row->name,
			    command->why_unused);
		if (value && lacks_size_suffix(row, value, given))
			die("--%s: \"%s\" needs a unit, as in %sGiB or %sMiB", row->name, value,
			    value, value);
	}
	option_pairs_check(command->name, given);
}

static _Noreturn void show_help(const struct command *command)
{
	struct buffer b;

	fprintf(buffer_begin(&b), "Usage: tts-preflight %s [OPTION]... %s\n\n%s.\n", command->name,
		either(command->operands, ""), command->summary);
	put_options(b.f, command);
	fputs("\nSee tts-preflight(1).\n", b.f);
	output_text(NULL, buffer_end(&b));
	_exit(EXIT_SUCCESS);
}

static _Noreturn void refuse_option(const struct command *command, const char *typed)
{
	json_auto_t *names = json_array();

	FOREACH_OPTION(row, command)
		if (!in_words(command->unused, row->name))
			j_add_str(names, text("--%s", row->name));
	die("%s has no option %s%s", command->name, typed,
	    either(did_you_mean(text("%.*s", (int)strcspn(typed, "="), typed), names),
		   text("; see \"tts-preflight %s --help\"", command->name)));
}

struct request options_parse(const struct command *command, int argc, char **argv)
{
	struct option options[OPTIONS_MAX + 2] = { { "help", no_argument, NULL, 'h' } };
	const struct option_row *rows[OPTIONS_MAX];
	struct request request = { .need = UNKNOWN, .reserve = UNKNOWN, .bandwidth = UNKNOWN };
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
			refuse_option(command, optopt > 0 && optopt < FIRST_OPTION ?
						       text("-%c", optopt) :
						       argv[optind - 1]);
		if (optarg && !*optarg)
			die("--%s: the value is empty", rows[found - FIRST_OPTION]->name);
		store(&request, rows[found - FIRST_OPTION], optarg);
		remember(given, rows[found - FIRST_OPTION], optarg);
	}
	check_given(command, given);
	if (optind < argc && !command->operands)
		die("%s: unexpected argument \"%s\"", command->name, argv[optind]);
	while (optind < argc)
		append(&request.operands, argv[optind++]);
	return request;
}
