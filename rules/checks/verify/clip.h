/* Detects faults in an audio clip, using the measurements from lib/audio/audio.h. */
#pragma once

#include "lib/json.h"

struct symptom {
	const char *name; /* NULL ends a table. */
	/* Returns a description of the symptom, or NULL if the clip does not have it. */
	const char *(*describe)(const json_t *clip, const json_t *route);
	const char *fix;
};

/*
 * A fault fails the clip, and a doubt makes the result unknown. Each clip gets the first symptom in
 * the table that applies.
 */
extern const struct symptom clip_faults[], clip_doubts[];

/*
 * Sets "fault" and "doubt" in each clip of a run; either may be null. If a clip has the same audio
 * as an earlier clip with a different text, "same_as" is set to that earlier text.
 */
void judge_clips(json_t *clips, const json_t *route);
