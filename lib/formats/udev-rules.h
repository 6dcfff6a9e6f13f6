/*
 * udev rules files, as udev reads them.
 *
 *   rule  {line, text, terms[], fault}        udev ignores the whole of a rule that has a fault
 *   term  {key, attribute, operator, value}   ATTRS{vendor}=="0x1002"
 */
#pragma once

#include "lib/json.h"

json_t *udev_parse(const char *content); /* a new array of rules */

bool udev_is_match(const json_t *term); /* false for an assignment */

/* Whether a value satisfies a match term, which may have globs, alternatives (a|b) and "!=". */
bool udev_term_holds(const json_t *term, const char *value);

/* A rule's last assignment to a key, or its first match on one; else NULL. */
const json_t *udev_assignment(const json_t *rule, const char *key);
const json_t *udev_condition(const json_t *rule, const char *key);

/* A term as it is written. */
const char *udev_term_text(const json_t *term);
