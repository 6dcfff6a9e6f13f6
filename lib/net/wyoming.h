/*
 * A client of the Wyoming protocol, which Home Assistant's voice services speak over plain TCP.
 * Each exchange has a connection of its own. An "error" event is a `problem` but no `failure`.
 */
#pragma once

#include "lib/net/exchange.h"
#include "lib/net/pcm.h"

/* Asks what the server offers, and waits. The answer has arrays such as "tts" and "asr". */
void wyoming_describe(struct exchange *exchange);

/* The samples gather in the exchange's `data`. `voice` may be NULL. */
void wyoming_start_synthesize(struct exchange *exchange, const char *said, const char *voice);

/* Sends 16-bit mono samples. The answer has their "text". `model` and `language` may be NULL. */
void wyoming_start_transcribe(struct exchange *exchange, const char *model, const char *language,
			      const char *samples, size_t size, int64_t rate);

/* The data of the event that ended an exchange; it lasts until exchange_done(). */
const json_t *wyoming_answer(const struct exchange *exchange);

/* The format of the samples that were received; all zeros if there were none. */
struct pcm_format wyoming_format(const struct exchange *exchange);

/*
 * A Wyoming server hangs up on an HTTP request without a word. Given an HTTP exchange that ended
 * so, this asks the same port in Wyoming, and returns a description of the mistake or NULL.
 */
const char *wyoming_mistaken_for_http(const struct exchange *exchange);
