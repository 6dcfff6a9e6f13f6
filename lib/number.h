/*
 * Parses and formats numbers, sizes and versions. The parsers accept NULL, and return UNKNOWN for
 * invalid input.
 */
#pragma once

#include "lib/util.h"

int64_t parse_number(const char *s, int base); /* The whole string must be a number. */
int64_t leading_number(const char *s);	       /* ignores what follows the digits */

/*
 * Parses a size. "4GiB", "4G" and "4096 MiB" use powers of 1024, "3.5 GB" uses powers of 1000, and
 * a bare number is in bytes.
 */
int64_t parse_size(const char *s);
/* Parses a size as Docker and Podman do: both "1g" and "1gb" use powers of 1024. */
int64_t parse_runtime_size(const char *s);
const char *format_size(int64_t bytes);		  /* rounded for display: "18.8 GiB" */
const char *exact_size(int64_t bytes);		  /* lossless, for parse_size(): "4GiB" */
const char *format_rate(double bytes_per_second); /* decimal, as in data sheets: "45.0 GB/s" */

/* The two functions below test version < bound and version >= bound. Both are false for an unknown
 * version. */
bool version_below(const char *version, const char *bound);
bool version_at_least(const char *version, const char *bound);

/* Returns the version that rules/data/versions.json lists under a name such as "podman_pasta". */
const char *version_threshold(const char *name);

/*
 * Returns the version that follows `prefix` in a file name, such as "550.67" in
 * "libnvidia-ml.so.550.67", or NULL.
 */
const char *version_in_name(const char *name, const char *prefix);
