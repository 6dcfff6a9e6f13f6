#include "lib/formats/command-line.h"
#include "tests/lib/unit.h"

static const char *shown(struct command_line line)
{
	json_auto_t *parts = json_array();

	FOREACH_ITEM(argument, line.arguments)
		j_add_str(parts, argument->has_value ?
					 text("%s<%s>", argument->name, argument->value) :
					 argument->name);
	return j_join(parts, " ");
}

static json_t *words(const char *line)
{
	return pool_json(j_split(line, " "));
}

TEST(options_are_read_as_getopt_reads_them)
{
	static const struct command_syntax syntax = { .valued = "--env -r",
						      .aliases = "-d=--detach -e=--env" };
	static const struct {
		const char *line, *parsed;
	} cases[] = {
		{ "-de A=1 x", "--detach --env<A=1> <x>" },
		{ "-eA=1 -e=B --env=C= --env", "--env<A=1> --env<B> --env<C=> --env" },
		{ "-qrfile --other x", "-q -r<file> --other <x>" },
		{ "-r -r - -- -r", "-r<-r> <-> <-r>" },
		{ "-d=false", "--detach<false>" },
	};

	FOREACH_ROW(row, cases)
		assert_text(shown(command_line_parse(words(row->line), 0, &syntax)), row->parsed);
}

TEST(parsing_can_stop_at_the_first_operand)
{
	static const struct command_syntax syntax = { .switches = "--rm",
						      .stops_at_operand = true };
	struct command_line line =
		command_line_parse(words("run --rm --name a image --name b"), 1, &syntax);

	assert_text(shown(line), "--rm --name<a>");
	assert_int_equal(line.end, 4);
	assert_int_equal(command_line_last(line, "--name")->first, 2);
	assert_int_equal(command_line_last(line, "--name")->last, 3);
	assert_null(command_line_last(line, "--rm"));
}

TEST(an_unknown_program_gets_one_argument_for_each_word)
{
	struct command_line line =
		command_line_guess(words("serve --port=1 --cuda -dev CUDA0 --port 2"));

	assert_text(shown(line),
		    "<serve> --port<1> --cuda --cuda<-dev> -dev<CUDA0> --port --port<2>");
	assert_text(j_join(command_line_values(line, "--port"), ","), "1,2");
}

RUN_TESTS(T(options_are_read_as_getopt_reads_them), T(parsing_can_stop_at_the_first_operand),
	  T(an_unknown_program_gets_one_argument_for_each_word))
