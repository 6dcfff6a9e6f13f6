#include "probes/live/llm-timing.h"

#include <inttypes.h>
#include <math.h>
#include <sys/random.h>

#include "lib/audio/audio.h"
#include "lib/net/http.h"

#define TOKENS 64
#define HEAD_START 0.05 /* Seconds for a synthesis to reach the device before the LLM request. */

/* If all tokens arrive within this many seconds, the server buffered them and no rate is known. */
#define DECODE_SPAN_MIN 1e-3

#define PROMPT                                                                                    \
	"A small town lies where two rivers meet. It has a mill, a ferry, a school with one "     \
	"teacher, and a market that is held on the first day of each month. In spring the water " \
	"rises over the lower fields, and in autumn the barges come for the grain. The bridge "   \
	"that the council promised long ago has never been built, and the ferryman likes it so. " \
	"Continue this description at length, street by street."

struct stream {
	json_t *trial;
	size_t parsed;
	int64_t events;
	double first, last;
};

static bool has_token(const json_t *event)
{
	static const char *const keys[] = { "content", "reasoning_content", "reasoning" };
	const json_t *delta = j_get(json_array_get(j_get(event, "choices"), 0), "delta");

	FOREACH_ROW(key, keys)
		if (*either(j_str(delta, *key), ""))
			return true;
	return false;
}

static void read_event(struct exchange *request, const json_t *event, double now)
{
	/* OpenAI's field names come first, then llama.cpp's. */
	static const struct {
		const char *from, *to;
	} counts[] = {
		{ "usage.completion_tokens", "tokens" },
		{ "usage.prompt_tokens", "prompt_tokens" },
		{ "usage.prompt_tokens_details.cached_tokens", "cached_tokens" },
		{ "timings.predicted_n", "tokens" },
		{ "timings.cache_n", "cached_tokens" },
	};
	struct stream *s = request->context;
	const char *error = either(j_str(event, "error.message"), j_str(event, "error"));

	if (has_token(event)) {
		s->first = s->events++ ? s->first : now;
		s->last = now;
	}
	FOREACH_ROW(count, counts)
		if (j_int(event, count->from) >= 0)
			j_set_int(s->trial, count->to, j_int(event, count->from));
	if (error)
		j_set_str(s->trial, "error",
			  text("ended its response with an error: %s",
			       server_quote(request->server, error)));
}

static void read_lines(struct exchange *request)
{
	struct stream *s = request->context;
	double now = now_seconds();

	for (const char *line, *end; line = request->data + s->parsed,
				     (end = memchr(line, '\n', request->size - s->parsed));
	     s->parsed += (size_t)(end - line) + 1) {
		const char *data = startswith(line, "data:");
		json_auto_t *event = data ? json_loadb(data, (size_t)(end - data), 0, NULL) : NULL;

		read_event(request, event, now);
	}
}

static void ask(const struct neighbor *neighbor, struct exchange *request)
{
	uint64_t nonce;

	/*
	 * Start each prompt with a random number, so that the server's prefix cache cannot match.
	 */
	if (getrandom(&nonce, sizeof(nonce), 0) < 0)
		die("cannot get random bytes");

	json_auto_t *body = json_pack("{ss* s[{ss ss}] si sb s{sb} sb sb}", "model",
				      neighbor->model, "messages", "role", "user", "content",
				      text("%016" PRIx64 ". " PROMPT, nonce), "max_tokens", TOKENS,
				      "stream", true, "stream_options", "include_usage", true,
				      "cache_prompt", false, "ignore_eos", true);
	http_start(request, body);
}

/* Sends the LLM request, and runs speech syntheses back to back until that request ends. */
static void ask_under_load(const struct neighbor *neighbor, const struct speech *speech,
			   struct exchange *request, json_t *trial)
{
	double covered = 0;

	for (int64_t run = 0; request->ended == 0 && !j_get(trial, "speech_error"); run++) {
		_cleanup_exchange_ struct exchange load = { 0 };

		speech_start(speech, &load, run);
		if (run == 0) {
			while (load.ended == 0 && now_seconds() < load.started + HEAD_START)
				exchange_advance(&load, HEAD_START / 10);
			ask(neighbor, request);
		}
		exchange_wait(&load);

		double end = request->ended > 0 ? fmin(load.ended, request->ended) : load.ended;
		if (load.problem || load.size <= WAV_HEADER_SIZE)
			j_set_str(trial, "speech_error", either(load.problem, "sent no audio"));
		else
			covered += fmax(end - fmax(load.started, request->started), 0);
	}
	exchange_wait(request);
	j_set_real(trial, "overlap", covered / (request->ended - request->started));
}

/*
 * Times one LLM request, without speech if `speech` is NULL. Returns false after an error, when
 * further trials are pointless.
 */
static bool run_trial(const struct neighbor *neighbor, const struct speech *speech, json_t *trial)
{
	struct stream s = { trial };
	_cleanup_exchange_ struct exchange r = {
		&neighbor->server, "/v1/chat/completions",
		"tokens",	   DOCUMENT_REPLY_MAX,
		read_lines,	   &s,
	};

	if (speech)
		ask_under_load(neighbor, speech, &r, trial);
	else
		ask(neighbor, &r);
	exchange_wait(&r);
	j_set_int(trial, "status", r.status > 0 ? r.status : UNKNOWN);
	if (r.problem)
		j_set_str(trial, "error", r.problem);
	else if (s.events == 0 && !j_get(trial, "error"))
		j_set_str(trial, "error", text("streamed no token: %s", http_excerpt(&r)));
	if (j_get(trial, "error"))
		return false;

	/* One event may carry several tokens. Those of the first event were not timed. */
	int64_t tokens = max64(j_int(trial, "tokens"), s.events);
	double timed = (double)tokens * (double)(s.events - 1) / (double)s.events;

	j_set_int(trial, "tokens", tokens);
	j_set_real(trial, "first_token_seconds", s.first - r.started);
	j_set_real(trial, "tokens_per_second",
		   s.last - s.first < DECODE_SPAN_MIN ? -1 : timed / (s.last - s.first));
	return !j_get(trial, "speech_error");
}

void neighbor_measure(const struct neighbor *neighbor, const struct speech *speech,
		      json_t *observation)
{
	/*
	 * Run in the order alone, together, together, alone, and so on, so that a steady drift in
	 * speed affects both groups equally.
	 */
	for (int64_t i = 0; i < 2 * neighbor->runs; i++) {
		bool together = (i + 1) / 2 % 2 == 1;
		json_t *trials = j_array(observation, together ? "together" : "alone");

		if (!run_trial(neighbor, together ? speech : NULL, j_add_object(trials)))
			return;
	}
}
