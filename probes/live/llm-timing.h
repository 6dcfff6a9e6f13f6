/* Timing an OpenAI-compatible LLM server, alone and while the engine speaks. */
#pragma once

#include "probes/live/speech.h"

struct neighbor {
	struct server server;
	const char *model; /* NULL when the server names none. */
	int64_t runs;	   /* This many are made alone, and as many beside speech. */
};

/*
 * Adds "alone" and "together", with a trial for each run, up to the first that fails:
 *   error, status
 *   first_token_seconds, tokens, tokens_per_second, prompt_tokens, cached_tokens
 * and for "together":
 *   overlap       the part of the request's time in which a synthesis that succeeded was in flight
 *   speech_error  why a synthesis failed
 */
void neighbor_measure(const struct neighbor *neighbor, const struct speech *speech,
		      json_t *observation);
