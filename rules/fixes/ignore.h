/* Findings that the user has decided to live with. */
#pragma once

#include "rules/container/container.h"

/*
 * Turns into a skip each failure, warning and unknown that a comment "# tts-preflight: ignore RULE"
 * or the array `rules` names. What was not known to be fine stays open. `container` is the subject
 * of the findings, or NULL. Call it after findings_mark_obsolete().
 */
void findings_ignore(const json_t *findings, const struct container *container,
		     const json_t *rules);

/* "FILE:LINE: CAUSE" for the first such comment in a file that names no rule; else NULL. */
const char *ignore_comment_fault(const char *file);
