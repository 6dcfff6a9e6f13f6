#include "probes/live/speech.h"

#include <inttypes.h>
#include <math.h>

#include "lib/audio/audio.h"
#include "lib/audio/input-text.h"
#include "lib/net/speech-request.h"
#include "lib/net/url.h"
#include "probes/live/api-detection.h"
#include "probes/live/speech-protocol.h"

#define HEALTH_INTERVAL_SECONDS 0.25
#define WARM_UP (-1) /* Run number of the warm-up, whose audio is discarded. */
#define RECORDINGS_MAX (256 * MIB)

/*
 * If a request can limit the number of frames, speech that never stops is cut off after the
 * expected duration times CAP_FACTOR, plus CAP_EXTRA_SECONDS.
 */
#define CAP_FACTOR 4
#define CAP_EXTRA_SECONDS 10

static const struct speech_protocol *const protocols[] = { &speech_over_http,
							   &speech_over_wyoming };

static const char *const sentences[] = {
	"The morning train left the station a few minutes before the rain began.",
	"Would you please close the window, and bring me a glass of water?",
	"Nobody expected the old lighthouse to shine again after so many winters.",
	"She counted the boxes twice, then wrote the total in her green notebook.",
};

static const struct speech_protocol *protocol_of(const json_t *route)
{
	FOREACH_ROW(protocol, protocols)
		if (j_is(route, "protocol", (*protocol)->name))
			return *protocol;
	return &speech_over_http;
}

const char *speech_protocol_of_url(const char *url)
{
	return url_is_wyoming(url) ? speech_over_wyoming.name : speech_over_http.name;
}

const char *speech_protocol_of_route(const json_t *route)
{
	return protocol_of(route)->name;
}

const char *speech_scheme(const json_t *route)
{
	return protocol_of(route)->scheme;
}

const char *speech_load(const struct speech *speech)
{
	const struct speech_protocol *protocol = protocol_of(speech->route);

	return either(protocol->load ? protocol->load() : NULL, audio_load());
}

static const char *text_of(const struct speech *speech, int64_t run)
{
	size_t index = (size_t)max64(run, 0);

	if (speech->texts)
		return j_at(speech->texts, index % json_array_size(speech->texts));
	return sentences[index % ARRAY_SIZE(sentences)];
}

static int64_t frame_cap(const struct speech *speech, const char *said)
{
	double seconds = speaking_seconds(said) * CAP_FACTOR + CAP_EXTRA_SECONDS;
	int64_t frames = (int64_t)ceil(seconds * j_real(speech->route, "frames_per_second"));

	if (!speech_request_takes(speech->route, "max_frames") || frames <= 0)
		return speech->max_frames;
	return speech->max_frames > 0 ? min64(frames, speech->max_frames) : frames;
}

static struct utterance utterance_of(const struct speech *speech, int64_t run)
{
	const char *said = text_of(speech, run);
	/*
	 * Where streaming is optional, every second run uses it: an engine's two paths fail in
	 * different ways, and only a stream tells when the audio begins.
	 */
	bool streamed = protocol_of(speech->route)->always_streams ||
			(j_get(speech->route, "stream") && run % 2 == 1);

	return (struct utterance){ said, run + 1, frame_cap(speech, said), streamed };
}

void speech_start(const struct speech *speech, struct exchange *e, int64_t run)
{
	struct utterance utterance = utterance_of(speech, run);

	e->server = &speech->server;
	e->label = run == WARM_UP ? "a warm-up" : text("synthesis %" PRId64, run + 1);
	e->limit = AUDIO_REPLY_MAX;
	protocol_of(speech->route)->start(speech, &utterance, e);
}

static void note_first_audio(struct exchange *e)
{
	double *when = e->context;

	/* A streamed WAV's header is sent before there is anything to hear. */
	if (*when == 0 && e->size > WAV_HEADER_SIZE)
		*when = now_seconds();
}

static void describe_exchange(json_t *clip, const struct speech *speech, int64_t run,
			      const struct exchange *e)
{
	struct utterance utterance = utterance_of(speech, run);

	j_set_str(clip, "text", utterance.text);
	j_set_str(clip, "voice", either(speech->voice, speech->listed_voice));
	j_set_int(clip, "seed",
		  speech_request_takes(speech->route, "seed") ? utterance.seed : UNKNOWN);
	j_set_bool(clip, "streamed", utterance.streamed);
	j_set_int(clip, "max_frames", utterance.max_frames);
	j_set_int(clip, "bytes", (int64_t)e->size);
	j_set_int(clip, "status", e->status > 0 ? e->status : UNKNOWN);
	j_set_real(clip, "wall_seconds", e->ended - e->started);
	j_set_str(clip, "error", e->problem);
}

/* Converts the reply to WAV and measures it. Returns NULL, or the reason why it is not audio. */
static const char *measure(json_t *clip, const struct speech *speech, int64_t run,
			   struct exchange *e)
{
	struct utterance utterance = utterance_of(speech, run);

	if (e->size == 0) {
		j_set_real(clip, "seconds", 0);
		return NULL;
	}

	const char *problem = protocol_of(speech->route)->make_wav(speech, &utterance, e);
	if (problem)
		return problem;
	problem = audio_measure(e->data, e->size, clip);
	return problem ? text("sent a WAV file that cannot be read: %s", problem) : NULL;
}

/* Runs one synthesis and describes it in `clip`. The caller must release the reply in `e`. */
static void synthesize(const struct speech *speech, int64_t run, json_t *clip, struct exchange *e)
{
	const struct speech_protocol *protocol = protocol_of(speech->route);
	double first_audio = 0;

	*e = (struct exchange){ .on_data = note_first_audio, .context = &first_audio };
	speech_start(speech, e, run);
	exchange_wait(e);
	if (j_get(speech->route, "audio_url"))
		first_audio = 0;
	if (protocol->fetch_audio)
		protocol->fetch_audio(speech, e);
	e->context = NULL;
	describe_exchange(clip, speech, run, e);
	j_set_real(clip, "first_audio_seconds", first_audio - e->started);
	if (!e->problem)
		j_set_str(clip, "error", measure(clip, speech, run, e));
}

static void record_failure(json_t *observation, const struct exchange *e)
{
	j_set_str(observation, "stage", either(e->path, ""));
	j_set_str(observation, "error", e->problem);
	j_set_int(observation, "status", e->status > 0 ? e->status : UNKNOWN);
}

static bool await_health(struct speech *speech, json_t *observation)
{
	double deadline = now_seconds() + speech->wait;

	for (;; usleep((useconds_t)(HEALTH_INTERVAL_SECONDS * 1e6))) {
		_cleanup_exchange_ struct exchange e = { &speech->server, NULL, "good health",
							 DOCUMENT_REPLY_MAX };
		enum health health = protocol_of(speech->route)->ask_health(speech, &e);

		if (health == HEALTH_GOOD)
			return true;
		if (health == HEALTH_WYOMING && speech->detects_api) {
			speech->route = api_wyoming_route();
			speech->server.url =
				url_with_scheme(speech->server.url, speech_over_wyoming.scheme);
			j_set_str(observation, "url", speech->server.url);
			return await_health(speech, observation);
		}

		/* Until the engine listens, Podman's port forwarder accepts and then hangs up. */
		bool starting = health == HEALTH_LOADING ||
				(health == HEALTH_SILENT && speech->may_be_starting);
		if (!starting || now_seconds() + HEALTH_INTERVAL_SECONDS > deadline) {
			record_failure(observation, &e);
			speech->other_api = health == HEALTH_NO_SPEECH ||
					    (speech->detects_api && e.failure && e.status == 0 &&
					     e.failure != FAILURE_REFUSED);
			return false;
		}
	}
}

/* True for errors that every request would repeat. Server errors (5xx) are counted per run. */
static bool is_lasting_fault(const struct exchange *e)
{
	return e->failure || e->status / 100 == 3 || e->status / 100 == 4;
}

static void warm_up(struct speech *speech, json_t *observation)
{
	const struct speech_protocol *protocol = protocol_of(speech->route);
	json_auto_t *refusal = json_object();

	for (int attempt = 0;; attempt++) {
		_cleanup_exchange_ struct exchange e = { 0 };

		speech_start(speech, &e, WARM_UP);
		exchange_wait(&e);
		speech->other_api = speech->detects_api && attempt == 0 && api_lacks_route(&e);
		if (!is_lasting_fault(&e) && !speech->other_api)
			return;
		/* Report the first rejection: later ones are about the values that we guessed. */
		if (attempt == 0 || e.failure)
			record_failure(refusal, &e);
		if (e.failure || !protocol->amend || !protocol->amend(speech, e.status, attempt))
			break;
	}
	json_object_update(observation, refusal);
}

json_t *speech_prepare(struct speech *speech)
{
	json_t *observation = json_pack("{ss}", "url", speech->server.url);

	if (!await_health(speech, observation))
		return observation;

	const struct speech_protocol *protocol = protocol_of(speech->route);
	speech->max_frames = j_int(speech->route, "max_frames");
	if (protocol->ask_settings)
		protocol->ask_settings(speech);
	warm_up(speech, observation);
	return observation;
}

static void keep_file(const struct speech *speech, const char *name, const struct exchange *e,
		      json_t *clip)
{
	if (speech->keep && !e->problem && audio_is_wav(e->data, e->size))
		j_set_str(clip, "file", speech->keep(speech->keep_prefix, name, e->data, e->size));
}

/* Appends the audio to `recordings` if it fits in `room` bytes. Returns the bytes used. */
static int64_t record(json_t *recordings, const json_t *clip, const struct exchange *e,
		      int64_t room)
{
	if (!recordings)
		return 0;
	if (j_real(clip, "seconds") <= 0 || (int64_t)e->size > room) {
		json_array_append_new(recordings, json_null());
		return 0;
	}
	json_array_append_new(recordings, must(json_stringn_nocheck(e->data, e->size)));
	return (int64_t)e->size;
}

static bool repeat_first_run(const struct speech *speech, json_t *clip)
{
	_cleanup_exchange_ struct exchange e = { 0 };

	synthesize(speech, 0, clip, &e);
	keep_file(speech, "01-again", &e, clip);
	return !e.failure;
}

bool speech_run(const struct speech *speech, json_t *observation)
{
	json_t *clips = j_array(observation, "clips");
	int64_t room = RECORDINGS_MAX;

	for (int64_t run = 0; run < speech->runs; run++) {
		_cleanup_exchange_ struct exchange e = { 0 };
		json_t *clip = j_add_object(clips);

		synthesize(speech, run, clip, &e);
		keep_file(speech, text("%02" PRId64, run + 1), &e, clip);
		room -= record(speech->recordings, clip, &e, room);
		if (e.failure)
			return false;
	}
	if (j_true(speech->route, "repeatable") && j_get(json_array_get(clips, 0), "digest"))
		return repeat_first_run(speech, j_object(observation, "repeat"));
	return true;
}

bool speech_sustain(const struct speech *speech, double seconds, json_t *observation)
{
	double deadline = now_seconds() + seconds;

	/* Use seeds that no earlier run used, so that the server cannot answer from a cache. */
	for (int64_t run = speech->runs; now_seconds() < deadline; run++) {
		_cleanup_exchange_ struct exchange e = { 0 };

		speech_start(speech, &e, run);
		exchange_wait(&e);
		if (e.problem) {
			describe_exchange(j_add_object(j_array(observation, "clips")), speech, run,
					  &e);
			return false;
		}
	}
	return true;
}
