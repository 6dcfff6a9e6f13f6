/*
 * Fills in templates. No value can break out of its place: each is escaped by the filter that the
 * template names, and one that no filter can carry is refused, with die().
 *
 *   {{name}}        the value, which must be one plain token
 *   {{name|filter}} the value, escaped; see filters[] in template.c
 *   {{?name}}       nothing; the line is kept only if the value is neither null nor false
 *   {{!name}}       nothing; the line is kept only if it is
 *   {{*name}}       an array: the line is written for each item; it must come first in the line
 *   {{>file}}       another template; only {{?name}} may precede it in the line
 *
 * A null value drops its line. Elsewhere an array stands for its items, separated by spaces.
 * {"reference": "TEXT${NAME}"} is a word in which the file's reader is to fill in that variable.
 */
#pragma once

#include "lib/json.h"

const char *template_file(const char *name, const json_t *values);
