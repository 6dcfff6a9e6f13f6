/* Matches POSIX extended regular expressions byte by byte, independent of the locale. */
#pragma once

#include "lib/util.h"

/* True if the whole of `s` matches. False if either argument is NULL. */
bool matches_pattern(const char *regex, const char *s);

/* True if there is a match anywhere in `s`. */
bool pattern_occurs(const char *regex, const char *s);

/* Returns the pooled text of the first capture group of the first match in `s`, or NULL. */
const char *pattern_capture(const char *regex, const char *s);
