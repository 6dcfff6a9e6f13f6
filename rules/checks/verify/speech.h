/* What verify.speech and verify.reference share. An observation is either one's. */
#pragma once

#include "rules/finding.h"

/* A new copy of the observation's clips, as judge_clips() leaves them. */
json_t *judged_clips(const struct plan *plan, const json_t *observation);

/* The clips whose `key`, "fault" or "doubt", is `name`. With NULL, those that have any. */
int64_t count_clips(const json_t *clips, const char *key, const char *name);

void store_clips(json_t *to, const json_t *observation, json_t *clips);

/* Why the server gave no clips. */
const char *refusal_text(const json_t *observation);

/* How the repeat of the first clip differed from it; NULL when it did not. */
const char *unrepeatable(const json_t *observation);
