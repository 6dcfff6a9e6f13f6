/* Asking a text-to-speech server to speak, by the route that its profile describes. */
#pragma once

#include "lib/net/http.h"

struct speech {
	struct http_server server;
	const json_t *route; /* the profile's "speech" */
	const json_t *texts; /* NULL for a few sentences in English */
	const char *voice, *model;
	int64_t runs;
	double wait;  /* for the server to become healthy */
	bool patient; /* even while nothing listens */

	/* Given each reply as it comes, and returns where it was put. May be NULL. */
	const char *(*keep)(const char *prefix, const char *name, const char *data, size_t size);
	const char *keep_prefix;

	int64_t max_frames; /* set by speech_prepare() */
};

/*
 * Waits for health, asks for the model's name and the frame cap, and discards one synthesis.
 * Returns a new {url}, to which a failure adds {error, stage, status, refused}.
 */
json_t *speech_prepare(struct speech *speech);

/*
 * Adds "clips", one for each run until the server stops answering, and "repeat", the first run
 * once more, where the profile expects the same audio. A clip has text, seed, streamed, max_frames,
 * bytes, wall_seconds, first_audio_seconds, file, and either {error, status} or the keys of
 * audio_measure().
 */
void speech_run(const struct speech *speech, json_t *observation);

/* Starts one more synthesis, for a caller that wants only its load. */
void speech_start(const struct speech *speech, struct http_request *request, int64_t run);

/* A new array of the ids that an OpenAI-compatible server lists; NULL and why, if it will not. */
json_t *server_models(const struct http_server *server, const char **ret_problem);
