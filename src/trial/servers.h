/* Turns the options of verify and try into the servers to query. Invalid options are fatal. */
#pragma once

#include "probes/live/llm-timing.h"
#include "probes/live/transcriber.h"
#include "rules/container/container.h"
#include "rules/plan/request.h"
#include "src/options.h"

/* Default for --wait, in seconds. */
#define DEFAULT_WAIT 60

/* The servers to query. A server that was not named has a NULL URL. */
struct servers {
	struct speech engine, reference;
	struct neighbor neighbor;
	struct transcriber transcriber;
};

/*
 * Returns the servers that the options name, without contacting any. `published` is the URL of the
 * unit's port, with any scheme, or NULL. If --url uses a different protocol than the profile, the
 * profile's "speech" route is replaced to match. `unit_key` is the API key that the unit gives its
 * engine, or NULL; it is only ever sent to `published`.
 */
struct servers servers_from(const struct request *request, json_t *profile, const char *published,
			    const char *unit_key);

/*
 * Without --voice, uses a mounted file that matches the route's "voice_file" as the voice. This is
 * for engines that need a recording in every request. `container` may be NULL.
 */
void servers_use_mounted_voice(struct servers *servers, const struct container *container);

/* Returns NULL, or why a library that the engine, reference or neighbor needs cannot be loaded. */
const char *servers_load(const struct servers *servers);

/* Queries the LLM server's models and chooses one. Returns NULL, or why the server gave no list. */
const char *neighbor_choose_model(struct neighbor *neighbor);

extern const struct option_row speech_options[];
