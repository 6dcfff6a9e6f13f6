/*
 * Client for the Wyoming protocol, which Home Assistant's voice services use over plain TCP. Each
 * exchange has its own connection. An "error" event sets the exchange's `problem` but not its
 * `failure`.
 */
#pragma once

#include "lib/net/exchange.h"
#include "lib/net/pcm.h"

/*
 * Asks the server what it offers and waits for the answer, which has arrays such as "tts" and
 * "asr".
 */
void wyoming_describe(struct exchange *exchange);

/*
 * Starts synthesizing `said`. The samples accumulate in the exchange's `data`. `voice` may be NULL.
 */
void wyoming_start_synthesize(struct exchange *exchange, const char *said, const char *voice);

/*
 * Starts transcribing 16-bit mono samples. The transcript is the answer's "text". `model` and
 * `language` may be NULL.
 */
void wyoming_start_transcribe(struct exchange *exchange, const char *model, const char *language,
			      const char *samples, size_t size, int64_t rate);

/* Returns the data of the event that ended an exchange. It is valid until exchange_done(). */
const json_t *wyoming_answer(const struct exchange *exchange);

/* Returns the format of the received samples, or all zeros if there were none. */
struct pcm_format wyoming_format(const struct exchange *exchange);

/*
 * A Wyoming server closes the connection on an HTTP request without replying. If an HTTP exchange
 * ended that way, this function tries Wyoming on the same port. Returns an error message if the
 * server answers in Wyoming, or else NULL.
 */
const char *wyoming_mistaken_for_http(const struct exchange *exchange);
