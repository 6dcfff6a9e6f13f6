#include "probes/live/speech.h"

#include <inttypes.h>
#include <math.h>

#include "lib/audio/audio.h"

#define HEALTH_INTERVAL 0.25
#define WARM_UP (-1)

/* Where a request can carry a frame limit, speech that never stops is cut off this far out. */
#define LIMIT_FACTOR 4
#define LIMIT_EXTRA_SECONDS 10

static const char *const sentences[] = {
	"The morning train left the station a few minutes before the rain began.",
	"Would you please close the window, and bring me a glass of water?",
	"Nobody expected the old lighthouse to shine again after so many winters.",
	"She counted the boxes twice, then wrote the total in her green notebook.",
};

json_t *server_models(const struct http_server *server, const char **ret_problem)
{
	json_auto_t *list = http_get_json(server, "/v1/models", ret_problem);
	json_t *ids = list ? json_array() : NULL;

	J_FOREACH(model, j_get(list, "data"))
		j_add_str(ids, j_str(model, "id"));
	return ids;
}

static const char *text_of(const struct speech *speech, int64_t run)
{
	size_t index = (size_t)max64(run, 0);

	if (speech->texts)
		return j_at(speech->texts, index % json_array_size(speech->texts));
	return sentences[index % ARRAY_SIZE(sentences)];
}

/* An engine's two paths fail in different ways, and only a stream tells when the audio begins. */
static bool streams(const struct speech *speech, int64_t run)
{
	return j_get(speech->route, "stream") && run % 2 == 1;
}

static int64_t frame_limit(const struct speech *speech, const char *said)
{
	double seconds = speaking_seconds(said) * LIMIT_FACTOR + LIMIT_EXTRA_SECONDS;
	int64_t frames = (int64_t)ceil(seconds * j_real(speech->route, "frames_per_second"));

	if (!j_get(speech->route, "keys.max_frames") || frames <= 0)
		return speech->max_frames;
	return speech->max_frames > 0 ? min64(frames, speech->max_frames) : frames;
}

static void put(json_t *body, const struct speech *speech, const char *field, json_t *value)
{
	const char *key = j_str(j_get(speech->route, "keys"), field);

	if (key && value)
		json_object_set(body, key, value);
	json_decref(value);
}

void speech_start(const struct speech *speech, struct http_request *request, int64_t run)
{
	json_auto_t *body = json_object();
	const char *said = text_of(speech, run);
	int64_t limit = frame_limit(speech, said);

	json_object_update(body, j_get(speech->route, "body"));
	if (streams(speech, run))
		json_object_update(body, j_get(speech->route, "stream.body"));
	put(body, speech, "text", json_string(said));
	put(body, speech, "voice", json_string(speech->voice));
	put(body, speech, "model", json_string(speech->model));
	put(body, speech, "seed", json_integer(run + 1));
	put(body, speech, "max_frames", limit > 0 ? json_integer(limit) : NULL);
	request->server = &speech->server;
	request->path = j_str(speech->route, "path");
	request->label = run == WARM_UP ? "a warm-up" : text("synthesis %" PRId64, run + 1);
	request->limit = HTTP_REPLY_MAX;
	http_start(request, body);
}

static void note_first_audio(struct http_request *request)
{
	double *when = request->context;

	/* A streamed WAV's header is sent before there is anything to hear. */
	if (*when == 0 && request->size > WAV_HEADER_SIZE)
		*when = now_seconds();
}

/* Bare samples have no mark of their own, so all that is not text is taken for them. */
static bool is_text(const struct http_request *request)
{
	return strlen(request->data) == request->size && request->size > 0 &&
	       strchr("{[<", request->data[0]);
}

static const char *decode(const struct speech *speech, struct http_request *request, json_t *clip)
{
	if (!audio_is_wav(request->data, request->size)) {
		if (is_text(request))
			return text("sent %s in place of audio: %s",
				    request->data[0] == '<' ? "a web page" : "JSON",
				    http_excerpt(request));
		if (request->size == 0) {
			j_set_real(clip, "seconds", 0);
			return NULL;
		}
		if (!j_true(clip, "streamed"))
			return text("sent %zu bytes that are not a WAV file", request->size);
		audio_add_header(&request->data, &request->size,
				 j_str(speech->route, "stream.format"),
				 j_int(speech->route, "stream.sample_rate"));
	}

	const char *fault = audio_measure(request->data, request->size, clip);
	return fault ? text("sent a WAV file that cannot be read: %s", fault) : NULL;
}

/* Returns whether the server is still there to be asked. */
static bool synthesize(const struct speech *speech, int64_t run, const char *name, json_t *clip)
{
	double first_audio = 0;
	_cleanup_request_ struct http_request r = { .on_data = note_first_audio,
						    .context = &first_audio };

	speech_start(speech, &r, run);
	http_wait(&r);
	j_set_str(clip, "text", text_of(speech, run));
	j_set_int(clip, "seed", j_get(speech->route, "keys.seed") ? run + 1 : UNKNOWN);
	j_set_bool(clip, "streamed", streams(speech, run));
	j_set_int(clip, "max_frames", frame_limit(speech, text_of(speech, run)));
	j_set_int(clip, "bytes", (int64_t)r.size);
	j_set_int(clip, "status", r.status > 0 ? r.status : UNKNOWN);
	j_set_real(clip, "wall_seconds", r.ended - r.started);
	j_set_real(clip, "first_audio_seconds", first_audio - r.started);
	j_set_str(clip, "error", r.problem ? r.problem : decode(speech, &r, clip));
	if (speech->keep && name && !r.problem && audio_is_wav(r.data, r.size))
		j_set_str(clip, "file", speech->keep(speech->keep_prefix, name, r.data, r.size));
	return !r.failure;
}

static bool give_up(json_t *observation, const char *stage, const char *error, int64_t status)
{
	j_set_str(observation, "stage", stage);
	j_set_str(observation, "error", error);
	j_set_int(observation, "status", status > 0 ? status : UNKNOWN);
	return false;
}

static bool await_health(const struct speech *speech, json_t *observation)
{
	const char *path = either(j_str(speech->route, "health"), "/health");
	double deadline = now_seconds() + speech->wait;

	for (;; usleep((useconds_t)(HEALTH_INTERVAL * 1e6))) {
		_cleanup_request_ struct http_request r = { &speech->server, path, "good health",
							    HTTP_DOCUMENT_MAX };

		http_start(&r, NULL);
		http_wait(&r);
		/* A server without this route is up all the same. */
		if (!r.failure && (r.status / 100 == 2 || r.status == 404 || r.status == 405))
			return true;

		/* Podman's port forwarder accepts, and then hangs up, until the engine listens. */
		bool starting = r.failure ? speech->patient && r.size == 0 : r.status / 100 == 5;
		if (!starting || now_seconds() + HEALTH_INTERVAL > deadline)
			return give_up(observation, path, r.problem, r.status);
	}
}

/* Neither answer is needed: the profile has a cap, and a server that wants a model will say so. */
static void ask_settings(struct speech *speech)
{
	const json_t *route = speech->route;
	const char *problem;

	speech->max_frames = j_int(route, "max_frames");
	if (j_get(route, "max_frames_from")) {
		json_auto_t *told = http_get_json(&speech->server,
						  j_str(route, "max_frames_from.path"), &problem);

		if (j_int(told, j_str(route, "max_frames_from.key")) > 0)
			speech->max_frames = j_int(told, j_str(route, "max_frames_from.key"));
	}
	if (!speech->model && j_get(route, "keys.model") &&
	    !json_object_get(j_get(route, "body"), j_str(route, "keys.model"))) {
		json_auto_t *ids = server_models(&speech->server, &problem);

		if (json_array_size(ids) == 1)
			speech->model = text("%s", j_at(ids, 0));
	}
}

json_t *speech_prepare(struct speech *speech)
{
	json_t *observation = json_pack("{ss}", "url", speech->server.url);
	json_auto_t *warm_up = json_object();

	if (!await_health(speech, observation))
		return observation;
	ask_settings(speech);
	/* A fault that comes and goes is for the runs to count; these two would only repeat. */
	if (!synthesize(speech, WARM_UP, NULL, warm_up) || j_int(warm_up, "status") / 100 == 3 ||
	    j_int(warm_up, "status") / 100 == 4)
		give_up(observation, j_str(speech->route, "path"), j_str(warm_up, "error"),
			j_int(warm_up, "status"));
	return observation;
}

void speech_run(const struct speech *speech, json_t *observation)
{
	json_t *clips = j_array(observation, "clips");

	for (int64_t run = 0; run < speech->runs; run++)
		if (!synthesize(speech, run, text("%02" PRId64, run + 1), j_add_object(clips)))
			return;
	if (j_true(speech->route, "repeatable") && j_get(json_array_get(clips, 0), "digest"))
		synthesize(speech, 0, "01-again", j_object(observation, "repeat"));
}
