#include "lib/quote.h"
#include "lib/template.h"
#include "rules/plan/placeholders.h"
#include "tests/lib/unit.h"

TEST(words_and_globs_match_whole)
{
	assert_true(in_words("i915 xe", "xe"));
	assert_false(in_words("i915 xe", "x") || in_words("i915 xe", "") || in_words("xe", "xen"));
	assert_true(in_globs("lvp*,radeon_icd*", "radeon_icd.json"));
	assert_false(in_globs("lvp*", NULL) || in_words(NULL, "a") || streq(NULL, NULL));
}

TEST(only_printable_text_passes)
{
	assert_text(printable("caf\xc3\xa9 \xf0\x9f\x94\x8a"), "caf\xc3\xa9 \xf0\x9f\x94\x8a");
	assert_text(printable("a\n\033[2J\177"), "a\\x0a\\x1b[2J\\x7f");
	assert_text(printable("\xc2\x9b"), "\\xc2\\x9b");	   /* a C1 control */
	assert_text(printable("\xc0\xaf"), "\\xc0\\xaf");	   /* overlong */
	assert_text(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80"); /* a surrogate */
	assert_text(printable("\xe2\x82"), "\\xe2\\x82");	   /* cut short */
}

TEST(unknown_parts_of_a_sum)
{
	assert_int_equal(add_known(UNKNOWN, UNKNOWN), UNKNOWN);
	assert_int_equal(add_known(UNKNOWN, 5), 5);
	assert_int_equal(add_known(NUMBER_MAX, NUMBER_MAX), NUMBER_MAX);
}

TEST(quoting_for_a_shell)
{
	assert_text(shell_quote("/dev/dri/renderD128"), "/dev/dri/renderD128");
	assert_text(shell_quote(""), "''");
	assert_text(shell_quote("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(splitting_as_a_shell)
{
	json_auto_t *words = shell_split(" a\\ b 'c\\' \"d\\\"\\n\"e '' $x");

	assert_text(j_join(words, "|"), "a b|c\\|d\"\\ne||$x");
	assert_null(shell_split("a 'b"));
}

TEST(quoting_for_a_unit)
{
	assert_text(unit_quote("--port=80"), "--port=80");
	assert_text(unit_quote("%h \"$x\"\\"), "\"%%h \\\"$$x\\\"\\\\\"");
	assert_non_null(unit_word_fault(";"));
	assert_non_null(unit_word_fault(""));
	assert_null(unit_word_fault("a;"));
}

TEST(a_value_is_not_expanded_again)
{
	json_auto_t *values = json_pack("{ss si sn}", "model", "{{port}}", "port", 80, "codec");

	assert_text(placeholders_fill("{{model}}:{{port}}", values), "{{port}}:80");
	assert_null(placeholders_fill("--codec={{codec}}", values));
}

RUN_TESTS(T(words_and_globs_match_whole), T(only_printable_text_passes), T(unknown_parts_of_a_sum),
	  T(quoting_for_a_shell), T(splitting_as_a_shell), T(quoting_for_a_unit),
	  T(a_value_is_not_expanded_again))
