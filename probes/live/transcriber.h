/* Transcribes audio with a speech-to-text server: OpenAI-compatible, whisper.cpp or Wyoming. */
#pragma once

#include "lib/net/exchange.h"

struct transcriber {
	struct server server;
	const char *model, *language; /* Either may be NULL. */
};

/*
 * Transcribes the recordings of a struct speech, and stops at the first failure. Returns a new
 * object with:
 *   url
 *   transcripts[]   one for each recording: its text, or null where there was no audio
 *   error, status   the failure, if there are fewer transcripts than recordings
 */
json_t *transcriber_run(const struct transcriber *transcriber, const json_t *recordings);
