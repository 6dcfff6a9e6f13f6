/* Suppresses the findings that the user has chosen to ignore. */
#pragma once

#include "rules/container/container.h"

/*
 * Turns a failure, warning or unknown into a skip if its rule is named in the array `rules` or in a
 * comment "# tts-preflight: ignore RULE". An ignored failure or unknown still keeps its question
 * from being answered with yes. `container` is the subject of the findings, or NULL. Call this
 * after findings_mark_obsolete().
 */
void findings_ignore(const json_t *findings, const struct container *container,
		     const json_t *rules);

/*
 * Returns "FILE:LINE: CAUSE" for the first ignore comment in a file that names an unknown rule, or
 * NULL.
 */
const char *ignore_comment_fault(const char *file);
