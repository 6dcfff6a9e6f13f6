#include "probes/live/api-detection.h"

#include "lib/net/http.h"
#include "lib/pool.h"

#define HTTP_NOT_FOUND 404
#define HTTP_WRONG_METHOD 405
#define HTTP_NOT_IMPLEMENTED 501

/* OpenAI's model list has no task field, so speech models are mostly recognized by name. */
#define SPEECH_MODEL_NAMES "*tts*,*kokoro*,*piper*,*voice-*,*chatterbox*,*orpheus*"

json_t *api_openai_route(void)
{
	return pool_json(json_pack("{ss s{ss} s{ss ss ss ss} ss s{ss ss} ss}", "path",
				   "/v1/audio/speech", "body", "response_format", "wav", "keys",
				   "text", "input", "voice", "voice", "model", "model",
				   "instructions", "instructions", "voices", "/v1/audio/voices",
				   "standard", "model", "tts-1", "voice", "alloy", "instructions",
				   "A calm, clear adult voice that speaks at an ordinary pace."));
}

json_t *api_wyoming_route(void)
{
	return pool_json(json_pack("{ss}", "protocol", "wyoming"));
}

/* Returns 0 if the model is not for speech. English ranks highest, as our sentences use it. */
static int fitness_for_speech(const json_t *model, bool alone)
{
	if (j_get(model, "task"))
		return in_words("text-to-speech tts", j_str(model, "task")) ?
			       2 + j_has(j_get(model, "language"), "en") :
			       0;
	return alone || in_globs(SPEECH_MODEL_NAMES, lower_case(j_show(model, "id")));
}

struct speech_model api_speech_model(const struct server *server)
{
	const char *problem;
	json_auto_t *list = http_get_json(server, "/v1/models", &problem);
	const json_t *best = NULL;
	int highest = 0;

	J_FOREACH(model, j_get(list, "data")) {
		int fitness = fitness_for_speech(model, j_count(list, "data") == 1);

		if (fitness > highest) {
			best = model;
			highest = fitness;
		}
	}

	const json_t *voice = json_array_get(j_get(best, "voices"), 0);
	return (struct speech_model){
		pool_string(j_str(best, "id")),
		pool_string(
			either(j_str(voice, ""), either(j_str(voice, "id"), j_str(voice, "name")))),
	};
}

bool api_lacks_route(const struct exchange *refused)
{
	if (refused->status != HTTP_NOT_FOUND)
		return http_route_missing(refused) || refused->status == HTTP_NOT_IMPLEMENTED;

	/*
	 * A missing model gives 404 too, but then the endpoint exists and answers a GET with 405.
	 */
	_cleanup_exchange_ struct exchange e = { refused->server, refused->path, refused->path,
						 DOCUMENT_REPLY_MAX };

	http_start(&e, NULL);
	exchange_wait(&e);
	return e.status != HTTP_WRONG_METHOD;
}
