/* Timing an OpenAI-compatible LLM server, alone and while the engine speaks. */
#pragma once

#include "probes/live/speech.h"

struct neighbor {
	struct server server;
	const char *model; /* NULL if the server lists no model. */
	int64_t runs;	   /* Number of trials alone, and also during speech. */
};

/*
 * Adds the arrays "alone" and "together" to `observation`, with one trial per run. Stops at the
 * first trial that fails. A trial has:
 *   error, status
 *   first_token_seconds, tokens, tokens_per_second, prompt_tokens, cached_tokens
 * and for "together":
 *   overlap       the fraction of the request's duration in which a successful synthesis ran
 *   speech_error  why a synthesis failed
 */
void neighbor_measure(const struct neighbor *neighbor, const struct speech *speech,
		      json_t *observation);
