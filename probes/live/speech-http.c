/* Speech over HTTP, in the style of OpenAI's API or as the profile describes it. */
#include "lib/audio/audio.h"
#include "lib/net/http.h"
#include "lib/net/speech-request.h"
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

/* Some servers answer 200 while they load, and report their state in the body. */
static bool says_loading(const json_t *route, const struct exchange *e)
{
	const char *key = j_str(route, "loading.key");
	json_auto_t *reply = key ? json_loads(e->data, 0, NULL) : NULL;

	return j_has(j_get(route, "loading.values"), key ? j_str(reply, key) : e->data);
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
	if (says_loading(speech->route, e)) {
		e->problem = "is still loading its model";
		return HEALTH_LOADING;
	}
	/* A server without a health endpoint is running if it answers at all. */
	if (e->status / 100 == 2 || http_route_missing(e))
		return HEALTH_GOOD;
	return e->status / 100 == 5 ? HEALTH_LOADING : HEALTH_BAD;
}

/*
 * Asks the server for its frame limit and its speech model. Failures are ignored: the profile has
 * a default limit, and a server that requires a model says so when it rejects the request.
 */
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
	if (speech->model || !speech_request_lacks_default(speech->route, "model"))
		return;

	const struct speech_model model = api_speech_model(&speech->server);
	speech->model = model.id;
	if (speech_request_lacks_default(speech->route, "voice"))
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
 * A field that one model requires may be rejected by another model of the same engine, so optional
 * fields are added only after a request was rejected. The order is: a voice that the server lists,
 * then the profile's instructions instead of a voice, and last OpenAI's own model and voice names.
 */
static bool amend(struct speech *speech, int64_t status, int attempt)
{
	if (status != HTTP_BAD_REQUEST && status != HTTP_UNPROCESSABLE)
		return false;
	speech->listed_voice = NULL;
	if (attempt == 0 && !speech->voice && j_get(speech->route, "voices") &&
	    speech_request_lacks_default(speech->route, "voice"))
		speech->listed_voice = first_listed_voice(speech);
	if (speech->listed_voice)
		return true;
	if (speech->tried_standard)
		return false;
	if (!speech->instructions && speech_request_lacks_default(speech->route, "instructions") &&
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

static enum http_encoding encoding_of(const json_t *route)
{
	if (j_is(route, "encoding", "form"))
		return HTTP_FORM;
	return j_is(route, "encoding", "multipart") ? HTTP_MULTIPART : HTTP_JSON;
}

static void start(const struct speech *speech, const struct utterance *utterance,
		  struct exchange *e)
{
	json_auto_t *fields = json_object();

	json_object_set_new(fields, "text", json_string(utterance->text));
	json_object_set_new(fields, "voice",
			    json_string(either(speech->voice, speech->listed_voice)));
	json_object_set_new(fields, "instructions", json_string(speech->instructions));
	json_object_set_new(fields, "model", json_string(speech->model));
	json_object_set_new(fields, "seed", json_integer(utterance->seed));
	j_set_int(fields, "max_frames",
		  utterance->max_frames > 0 ? utterance->max_frames : UNKNOWN);

	json_auto_t *body = speech_request_body(speech->route, fields, utterance->streamed);
	json_auto_t *query = speech_request_query(speech->route, fields);
	bool get = j_is(speech->route, "method", "GET");

	/* A GET request has no body, so all of its fields go in the query string. */
	if (get)
		json_object_update(query, body);
	e->path = j_str(speech->route, "path");
	http_start_request(e, query, get ? NULL : body, encoding_of(speech->route));
}

/*
 * Only the path of the audio's URL is used. A server in a container does not know its published
 * address, and a reply must not be able to send us, or the API key, to another host.
 */
static const char *path_of_url(const char *url)
{
	const char *authority = either(startswith(url, "http://"), startswith(url, "https://"));
	const char *path = authority ? strchr(authority, '/') : url;

	return startswith(path, "/") ? text("%s", path) : NULL;
}

static void fetch_audio(const struct speech *speech, struct exchange *e)
{
	const char *key = j_str(speech->route, "audio_url");

	if (!key || e->problem)
		return;

	json_auto_t *reply = json_loads(e->data, 0, NULL);
	const char *path = path_of_url(j_str(reply, key));
	double started = e->started;

	if (!path) {
		e->problem =
			text("sent no URL of an audio file in \"%s\": %s", key, http_excerpt(e));
		return;
	}
	exchange_done(e);
	*e = (struct exchange){ e->server, path, e->label, e->limit, e->on_data, e->context };
	http_start(e, NULL);
	exchange_wait(e);
	/* The time of a synthesis includes both requests. */
	e->started = started;
}

static const char *make_wav(const struct speech *speech, const struct utterance *utterance,
			    struct exchange *e)
{
	if (audio_is_wav(e->data, e->size))
		return NULL;
	/* Raw PCM has no signature, so any streamed reply that is not text is treated as PCM. */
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
	.fetch_audio = fetch_audio,
	.make_wav = make_wav,
};
