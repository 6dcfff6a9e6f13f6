/* Asking a speech-to-text server what was said: OpenAI-style, whisper.cpp's, or Wyoming. */
#pragma once

#include "lib/net/exchange.h"

struct transcriber {
	struct server server;
	const char *model, *language; /* Either may be NULL. */
};

/*
 * Transcribes the recordings of a struct speech, up to the first that fails. Returns a new object:
 *   url
 *   transcripts[]   one for each recording: its text, or null where there was no audio
 *   error, status   why there are fewer
 */
json_t *transcriber_run(const struct transcriber *transcriber, const json_t *recordings);
