/* Requests speech from a text-to-speech server, in the format that its profile describes. */
#pragma once

#include "lib/net/exchange.h"

struct speech {
	struct server server;
	const json_t *route; /* The "speech" object of a profile. */
	const json_t *texts; /* If NULL, built-in English sentences are used. */
	const char *voice, *model;
	int64_t runs;
	double wait;	      /* Seconds to wait for the server to become healthy. */
	bool may_be_starting; /* Keep waiting even while nothing listens on the port. */
	/* No profile describes the server, so speech_prepare() may change the route and the URL. */
	bool detects_api;

	/* Optional callback that saves each WAV file and returns its path. */
	const char *(*keep)(const char *prefix, const char *name, const char *data, size_t size);
	const char *keep_prefix;

	/* If not NULL, speech_run() appends each clip's WAV file as a binary string, or null. */
	json_t *recordings;

	/* speech_prepare() sets these. */
	int64_t max_frames;
	const char *listed_voice, *instructions;
	bool tried_standard; /* OpenAI's own names for a model and a voice have been sent. */
	bool other_api;	     /* The server answers, but has no API for speech that is known here. */
};

/* Both return "http" or "wyoming". */
const char *speech_protocol_of_url(const char *url);
const char *speech_protocol_of_route(const json_t *route);

/* Returns the URL scheme of the route's protocol. */
const char *speech_scheme(const json_t *route);

/* Loads the libraries that the requests need. Returns NULL, or an error message. */
const char *speech_load(const struct speech *speech);

/*
 * Waits until the server is healthy, finds out which fields a request needs, and runs one warm-up
 * synthesis. Returns a new object {url}, which also has {error, stage, status} after a failure.
 * "stage" is the HTTP path that failed, or empty.
 */
json_t *speech_prepare(struct speech *speech);

/*
 * Runs the syntheses until they are done or the server stops answering, and adds a clip for each
 * to the observation's "clips". If the profile says that the audio is repeatable, the first run is
 * repeated and stored as "repeat". A clip has text, voice, seed, streamed, max_frames, bytes,
 * wall_seconds, first_audio_seconds, file, and either {error, status} or the keys of
 * audio_measure(). Returns true if the server still answers.
 */
bool speech_run(const struct speech *speech, json_t *observation);

/*
 * Sends requests for `seconds` and discards the audio. If a request fails, adds it to the
 * observation's clips and returns false.
 */
bool speech_sustain(const struct speech *speech, double seconds, json_t *observation);

/* Starts a synthesis without waiting for it, for callers that only want to load the server. */
void speech_start(const struct speech *speech, struct exchange *exchange, int64_t run);

/* Returns a new array of the model ids in /v1/models, or NULL and the reason. */
json_t *server_models(const struct server *server, const char **ret_problem);

/* Returns the id of the server's model if it lists exactly one, and NULL otherwise. */
const char *server_sole_model(const struct server *server);
