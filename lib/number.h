/* Numbers, sizes and versions as text. The parsers take NULL and answer UNKNOWN for bad input. */
#pragma once

#include "lib/util.h"

int64_t parse_number(const char *s, int base); /* the whole string */
int64_t leading_number(const char *s);	       /* ignores what follows the digits */

/* "4GiB", "4G" and "4096 MiB" count in 1024s, "3.5 GB" in 1000s, a bare number in bytes. */
int64_t parse_size(const char *s);
/* As Docker and Podman read a size, in which "1g" and "1gb" both count in 1024s. */
int64_t parse_runtime_size(const char *s);
const char *format_size(int64_t bytes);		  /* for people: "18.8 GiB" */
const char *exact_size(int64_t bytes);		  /* for parse_size(): "4GiB" */
const char *format_rate(double bytes_per_second); /* "45.0 GB/s", as data sheets count */

/* version < bound, and version >= bound. Both are false for an unknown version. */
bool version_below(const char *version, const char *bound);
bool version_from(const char *version, const char *bound);

/* The version that rules/data/versions.json has under a name, such as "podman_pasta". */
const char *version_threshold(const char *name);

/* The "550.67" of "libnvidia-ml.so.550.67", given all that precedes it; else NULL. */
const char *version_in_name(const char *name, const char *prefix);
