/* Asking a text-to-speech server to speak, by the protocol and route that its profile describes. */
#pragma once

#include "lib/net/exchange.h"

struct speech {
	struct server server;
	const json_t *route; /* As a profile's "speech" has it. */
	const json_t *texts; /* NULL stands for a few sentences in English. */
	const char *voice, *model;
	int64_t runs;
	double wait;	      /* The seconds that the server may take to become healthy. */
	bool may_be_starting; /* If so, the wait goes on even while nothing listens. */
	/* No profile describes the server, so speech_prepare() may change the route and the URL. */
	bool detects_api;

	/* Is given each WAV file as it comes, and returns where it was saved. May be NULL. */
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

/* "http" or "wyoming". */
const char *speech_protocol_of_url(const char *url);
const char *speech_protocol_of_route(const json_t *route);

/* The scheme of the URLs at which a route is served. */
const char *speech_scheme(const json_t *route);

/* Returns NULL, or why a library that the requests need cannot be loaded. */
const char *speech_load(const struct speech *speech);

/*
 * Waits for health, finds out what a request must hold, and discards one synthesis. Returns a new
 * {url}, to which a failure adds {error, stage, status}. The stage is an HTTP path, or empty.
 */
json_t *speech_prepare(struct speech *speech);

/*
 * Adds "clips", one for each run until the server stops answering, and "repeat", the first run
 * once more, where the profile expects the same audio. A clip has text, voice, seed, streamed,
 * max_frames, bytes, wall_seconds, first_audio_seconds, file, and either {error, status} or the
 * keys of audio_measure(). Returns whether the server still answers.
 */
bool speech_run(const struct speech *speech, json_t *observation);

/*
 * Keeps the server speaking for that long, and discards the audio. A request that fails ends this
 * early: it is then added to the observation's clips, and the result is false.
 */
bool speech_sustain(const struct speech *speech, double seconds, json_t *observation);

/* Starts one more synthesis, for a caller that wants only its load. */
void speech_start(const struct speech *speech, struct exchange *exchange, int64_t run);

/* A new array of the ids that an OpenAI-compatible server lists; NULL and why, if it will not. */
json_t *server_models(const struct server *server, const char **ret_problem);

/* The id of a server's model if it lists exactly one; else NULL. */
const char *server_sole_model(const struct server *server);
