/*
 * Functions shared by the rules verify.speech and verify.reference. An `observation` is either the
 * "speech" or the "reference" observation described in verify.h.
 */
#pragma once

#include "rules/finding.h"

/* Returns a new copy of the observation's clips, annotated by judge_clips(). */
json_t *judged_clips(const struct plan *plan, const json_t *observation);

/*
 * Counts the clips whose `key` ("fault" or "doubt") equals `name`, or is set at all if `name` is
 * NULL.
 */
int64_t count_clips(const json_t *clips, const char *key, const char *name);

/* Stores the clips, and the number of each kind of fault, in the evidence object `to`. */
void store_clips(json_t *to, const json_t *observation, json_t *clips);

/* Returns a message that says why the server gave no clips. */
const char *refusal_text(const json_t *observation);

/* Describes how a repeat of the first request differed from the original, or returns NULL. */
const char *unrepeatable(const json_t *observation);
