/* What is wrong with a clip, from the figures of lib/audio/audio.h. */
#pragma once

#include "lib/json.h"

struct symptom {
	const char *name;						  /* NULL ends a table */
	const char *(*describe)(const json_t *clip, const json_t *route); /* NULL when absent */
	const char *fix;
};

/* A fault fails a clip, and a doubt leaves it not proven. A clip has the first that applies. */
extern const struct symptom clip_faults[], clip_doubts[];

/*
 * Gives each clip of a run its "fault" and "doubt", which may be null. One that has the audio of an
 * earlier clip with another text gets that text as "same_as".
 */
void judge_clips(json_t *clips, const json_t *route);
