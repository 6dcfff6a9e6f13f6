/* Includes cmocka and the headers that it requires, and defines main() for a list of tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/util.h"

#define TEST(name) static void name(void **state)

#define RUN_TESTS(...)                                                           \
	int main(void)                                                           \
	{                                                                        \
		static const struct CMUnitTest tests[] = { __VA_ARGS__ };        \
		return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL); \
	}
#define T(name) cmocka_unit_test(name)

/* Asserts that two strings are equal. Either may be NULL. */
#define assert_text(actual, expected) \
	assert_string_equal(either(actual, "(null)"), either(expected, "(null)"))
