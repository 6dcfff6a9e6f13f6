/* Three-valued logic, for conditions that cannot always be decided by reading a file. */
#pragma once

#include <stdbool.h>

enum truth {
	TRUTH_NO,
	TRUTH_MAYBE,
	TRUTH_YES,
};

static inline enum truth truth_of(bool value)
{
	return value ? TRUTH_YES : TRUTH_NO;
}

static inline enum truth truth_not(enum truth a)
{
	return a == TRUTH_MAYBE ? a : truth_of(a == TRUTH_NO);
}

static inline enum truth truth_and(enum truth a, enum truth b)
{
	return a < b ? a : b;
}

static inline enum truth truth_or(enum truth a, enum truth b)
{
	return a > b ? a : b;
}
