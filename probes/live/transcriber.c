#include "probes/live/transcriber.h"

#include "lib/audio/audio.h"
#include "lib/net/http.h"
#include "lib/net/wyoming.h"
#include "lib/number.h"
#include "probes/live/speech.h"

#define TRANSCRIPT_MAX (64 * KIB)

/* OpenAI's API requires a model name. Compatible servers map this one to their default model. */
#define DEFAULT_MODEL "whisper-1"

/*
 * Routes to try: OpenAI's, whisper.cpp's, and the URL as given, because whisper.cpp's route can be
 * renamed.
 */
static const char *const routes[] = { "/v1/audio/transcriptions", "/inference", "" };

/*
 * A WAV file and its samples as 16-bit mono, which every transcriber accepts. `samples` is NULL if
 * the WAV is compressed.
 */
struct recording {
	const char *wav;
	size_t wav_size;
	char *samples;
	size_t size;
	int64_t rate;
};

struct client {
	struct server server;
	const char *model, *language;
	const char *route; /* NULL until the server's route is known. */
	json_t *observation;
};

static struct recording recording_from(const json_t *wav)
{
	struct recording r = { json_string_value(wav), json_string_length(wav) };
	struct pcm_format format;
	const char *samples = pcm_in_wav(r.wav, r.wav_size, &format, &r.size);

	if (!samples)
		return r;
	r.samples = memcpy(must(malloc(r.size + 1)), samples, r.size);
	r.rate = format.rate;
	pcm_to_mono16(&r.samples, &r.size, format);
	return r;
}

static bool give_up(const struct client *client, const char *error, long status)
{
	j_set_str(client->observation, "error", error);
	j_set_int(client->observation, "status", status > 0 ? status : UNKNOWN);
	return false;
}

static bool take_transcript(const struct client *client, const json_t *reply)
{
	const char *heard = j_str(reply, "text");

	if (!heard)
		return give_up(client, "sent a transcript without a text", 0);
	if (strlen(heard) > TRANSCRIPT_MAX)
		return give_up(client,
			       text("sent a transcript longer than the limit of %s",
				    format_size(TRANSCRIPT_MAX)),
			       0);
	j_add_str(j_array(client->observation, "transcripts"), strip(text("%s", heard)));
	return true;
}

/*
 * Checks that a Wyoming server offers speech-to-text. One that does not would accept the audio and
 * never reply.
 */
static bool prepare_wyoming(struct client *client)
{
	_cleanup_exchange_ struct exchange e = { &client->server, NULL, "a description",
						 DOCUMENT_REPLY_MAX };

	wyoming_describe(&e);
	if (e.problem)
		return give_up(client, e.problem, 0);
	if (j_count(wyoming_answer(&e), "asr") == 0)
		return give_up(client, "is a Wyoming server, but offers no speech-to-text", 0);
	return true;
}

static bool ask_wyoming(struct client *client, struct recording *r)
{
	_cleanup_exchange_ struct exchange e = { &client->server, NULL, "a transcript",
						 DOCUMENT_REPLY_MAX };

	if (!r->samples)
		return give_up(client,
			       "accepts only uncompressed PCM, and this audio is compressed", 0);
	wyoming_start_transcribe(&e, client->model, client->language, r->samples, r->size, r->rate);
	exchange_wait(&e);
	if (e.problem)
		return give_up(client, e.problem, 0);
	return take_transcript(client, wyoming_answer(&e));
}

static bool prepare_http(struct client *client)
{
	const char *library = http_load();

	if (library)
		return give_up(client, text("cannot be asked: %s", library), 0);
	FOREACH_ROW(route, routes)
		if (**route && endswith(client->server.url, *route))
			client->route = *route;
	client->server.url = url_root(client->server.url, client->route);
	if (!client->model)
		client->model = either(server_sole_model(&client->server), DEFAULT_MODEL);
	return true;
}

static void upload(const struct client *client, const char *route, const struct recording *r,
		   struct exchange *e)
{
	json_auto_t *fields = json_pack("{ss}", "response_format", "json");

	j_set_str(fields, "model", client->model);
	if (client->language)
		j_set_str(fields, "language", client->language);
	*e = (struct exchange){ &client->server, route, "a transcript", DOCUMENT_REPLY_MAX };
	http_start_upload(e, fields, r->wav, r->wav_size);
	exchange_wait(e);
}

/*
 * Uploads the recording to each route until one exists. If none does, `e` keeps the first response,
 * because its 404 may instead mean that the model is unknown.
 */
static void find_route(struct client *client, const struct recording *r, struct exchange *e)
{
	client->route = routes[0];
	upload(client, client->route, r, e);
	for (size_t i = 1; i < ARRAY_SIZE(routes) && http_route_missing(e); i++) {
		struct exchange other;

		upload(client, routes[i], r, &other);
		if (http_route_missing(&other)) {
			exchange_done(&other);
			continue;
		}
		exchange_done(e);
		*e = other;
		client->route = routes[i];
	}
}

static bool ask_http(struct client *client, struct recording *r)
{
	_cleanup_exchange_ struct exchange e = { 0 };

	if (r->samples) {
		audio_add_header(&r->samples, &r->size, "s16le", r->rate);
		r->wav = r->samples;
		r->wav_size = r->size;
	}
	if (client->route)
		upload(client, client->route, r, &e);
	else
		find_route(client, r, &e);
	if (e.problem)
		return give_up(client, either(wyoming_mistaken_for_http(&e), e.problem), e.status);

	json_auto_t *reply = json_loads(e.data, 0, NULL);
	if (!j_str(reply, "text"))
		return give_up(client, text("sent no transcript, but: %s", http_excerpt(&e)), 0);
	return take_transcript(client, reply);
}

json_t *transcriber_run(const struct transcriber *transcriber, const json_t *recordings)
{
	static const struct protocol {
		bool (*prepare)(struct client *client);
		bool (*ask)(struct client *client, struct recording *recording);
	} http = { prepare_http, ask_http }, wyoming = { prepare_wyoming, ask_wyoming };
	const char *url = transcriber->server.url;
	const struct protocol *protocol = url_is_wyoming(url) ? &wyoming : &http;
	struct client client = { transcriber->server, transcriber->model, transcriber->language,
				 .observation = json_pack("{ss s[]}", "url", url, "transcripts") };

	if (!protocol->prepare(&client))
		return client.observation;
	J_FOREACH(wav, recordings) {
		if (json_is_null(wav)) {
			json_array_append(j_array(client.observation, "transcripts"), wav);
			continue;
		}

		struct recording recording = recording_from(wav);
		bool answered = protocol->ask(&client, &recording);

		free(recording.samples);
		if (!answered)
			break;
	}
	return client.observation;
}
