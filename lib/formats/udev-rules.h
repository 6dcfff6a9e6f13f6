/*
 * Parses udev rules files as udev does.
 *
 *   rule  {line, text, terms[], fault}        udev ignores a rule that has a fault (syntax error)
 *   term  {key, attribute, operator, value}   for example, ATTRS{vendor}=="0x1002"
 */
#pragma once

#include "lib/json.h"

json_t *udev_parse(const char *content); /* returns a new array of rules */

bool udev_is_match(const json_t *term); /* false for an assignment */

/* True if `value` satisfies a match term, which may use globs, alternatives (a|b) and "!=". */
bool udev_term_holds(const json_t *term, const char *value);

/* The two functions below return a rule's last assignment to `key` and its first match on `key`, or
 * NULL. */
const json_t *udev_assignment(const json_t *rule, const char *key);
const json_t *udev_condition(const json_t *rule, const char *key);

/* Formats a term in udev syntax. */
const char *udev_term_text(const json_t *term);
