/* Speech over HTTP, in the style of OpenAI's API or as the profile describes it. */
#include "lib/audio/audio.h"
#include "lib/net/http.h"
#include "lib/net/wyoming.h"
#include "probes/live/api-detection.h"
#include "probes/live/speech-protocol.h"

json_t *server_models(const struct server *server, const char **ret_problem)
{
	json_auto_t *list = http_get_json(server, "/v1/models", ret_problem);
	json_t *ids = list ? json_array() : NULL;

	J_FOREACH(model, j_get(list, "data"))
		j_add_str(ids, j_str(model, "id"));
	return ids;
}

const char *server_sole_model(const struct server *server)
{
	const char *problem;
	json_auto_t *ids = server_models(server, &problem);

	return json_array_size(ids) == 1 ? text("%s", j_at(ids, 0)) : NULL;
}

static enum health ask_health(const struct speech *speech, struct exchange *e)
{
	e->path = either(j_str(speech->route, "health"), "/health");
	http_start(e, NULL);
	exchange_wait(e);

	const char *mistake = wyoming_mistaken_for_http(e);
	if (mistake) {
		e->path = NULL;
		e->problem = mistake;
		return HEALTH_WYOMING;
	}
	if (e->failure == FAILURE_UNTRUSTED)
		return HEALTH_BAD;
	if (e->failure)
		return e->received == 0 ? HEALTH_SILENT : HEALTH_BAD;
	/* A server that has no route for health is up all the same. */
	if (e->status / 100 == 2 || http_route_missing(e))
		return HEALTH_GOOD;
	return e->status / 100 == 5 ? HEALTH_LOADING : HEALTH_BAD;
}

/* Whether a request has a place for the field, and the profile's fixed body leaves it empty. */
static bool is_open_field(const json_t *route, const char *field)
{
	const char *key = j_str(j_get(route, "keys"), field);

	return key && !json_object_get(j_get(route, "body"), key);
}

/* Neither answer is needed: the profile has a cap, and a server that wants a model will say so. */
static void ask_settings(struct speech *speech)
{
	const json_t *source = j_get(speech->route, "max_frames_from");
	const char *problem;

	if (source) {
		json_auto_t *settings =
			http_get_json(&speech->server, j_str(source, "path"), &problem);

		if (j_int(settings, j_str(source, "key")) > 0)
			speech->max_frames = j_int(settings, j_str(source, "key"));
	}
	if (speech->model || !is_open_field(speech->route, "model"))
		return;

	const struct speech_model model = api_speech_model(&speech->server);
	speech->model = model.id;
	if (is_open_field(speech->route, "voice"))
		speech->listed_voice = model.voice;
}

/* Servers list their voices as names or as objects, in an array that may be the whole reply. */
static const char *first_listed_voice(const struct speech *speech)
{
	static const char *const lists[] = { "voices", "data", "" };
	static const char *const names[] = { "", "id", "name" };
	const char *problem;
	json_auto_t *reply =
		http_get_json(&speech->server, j_str(speech->route, "voices"), &problem);

	FOREACH_ROW(list, lists)
		FOREACH_ROW(name, names) {
			const char *voice = j_str(json_array_get(j_get(reply, *list), 0), *name);

			if (voice)
				return text("%s", voice);
		}
	return NULL;
}

/*
 * What one model of an engine requires, another refuses, so these are sent only after a refusal:
 * first a voice that the server lists, then the profile's instructions in its place, and last the
 * model and the voice that OpenAI's own service has.
 */
static bool amend(struct speech *speech, int64_t status, int attempt)
{
	if (status != HTTP_BAD_REQUEST && status != HTTP_UNPROCESSABLE)
		return false;
	speech->listed_voice = NULL;
	if (attempt == 0 && !speech->voice && j_get(speech->route, "voices") &&
	    is_open_field(speech->route, "voice"))
		speech->listed_voice = first_listed_voice(speech);
	if (speech->listed_voice)
		return true;
	if (speech->tried_standard)
		return false;
	if (!speech->instructions && is_open_field(speech->route, "instructions") &&
	    j_get(speech->route, "instructions")) {
		speech->instructions = j_str(speech->route, "instructions");
		return true;
	}
	if (!j_get(speech->route, "standard"))
		return false;
	speech->tried_standard = true;
	speech->instructions = NULL;
	speech->model = either(speech->model, j_str(speech->route, "standard.model"));
	if (!speech->voice)
		speech->listed_voice =
			either(first_listed_voice(speech), j_str(speech->route, "standard.voice"));
	return true;
}

/* Takes over `value`, and leaves it out if it is NULL or the server has no name for the field. */
static void set_field(json_t *body, const json_t *route, const char *field, json_t *value)
{
	const char *key = j_str(j_get(route, "keys"), field);

	if (key && value)
		json_object_set(body, key, value);
	json_decref(value);
}

static void start(const struct speech *speech, const struct utterance *utterance,
		  struct exchange *e)
{
	const json_t *route = speech->route;
	json_auto_t *body = json_object();

	json_object_update(body, j_get(route, "body"));
	if (utterance->streamed)
		json_object_update(body, j_get(route, "stream.body"));
	set_field(body, route, "text", json_string(utterance->text));
	set_field(body, route, "voice", json_string(either(speech->voice, speech->listed_voice)));
	set_field(body, route, "instructions", json_string(speech->instructions));
	set_field(body, route, "model", json_string(speech->model));
	set_field(body, route, "seed", json_integer(utterance->seed));
	if (utterance->max_frames > 0)
		set_field(body, route, "max_frames", json_integer(utterance->max_frames));
	e->path = j_str(route, "path");
	http_start(e, body);
}

static const char *make_wav(const struct speech *speech, const struct utterance *utterance,
			    struct exchange *e)
{
	if (audio_is_wav(e->data, e->size))
		return NULL;
	/* Bare samples have no signature, so any stream that is not text is taken for them. */
	if (strlen(e->data) == e->size && strchr("{[<", e->data[0]))
		return text("sent %s in place of audio: %s",
			    e->data[0] == '<' ? "a web page" : "JSON", http_excerpt(e));
	if (!utterance->streamed)
		return text("sent %zu bytes that are not a WAV file", e->size);
	audio_add_header(&e->data, &e->size, j_str(speech->route, "stream.format"),
			 j_int(speech->route, "stream.sample_rate"));
	return NULL;
}

const struct speech_protocol speech_over_http = {
	.name = "http",
	.scheme = "http",
	.load = http_load,
	.ask_health = ask_health,
	.ask_settings = ask_settings,
	.amend = amend,
	.start = start,
	.make_wav = make_wav,
};
