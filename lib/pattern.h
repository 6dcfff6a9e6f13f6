/* POSIX extended regular expressions, over bytes. */
#pragma once

#include "lib/util.h"

/* Whether all of `s` matches. NULL matches nothing. */
bool matches_pattern(const char *regex, const char *s);

/* Whether there is a match anywhere in `s`. */
bool pattern_occurs(const char *regex, const char *s);

/* The pooled text of the first group of the first match anywhere in `s`, or NULL. */
const char *pattern_capture(const char *regex, const char *s);
