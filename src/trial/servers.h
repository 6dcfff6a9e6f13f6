/* From verify's options to the servers that it may ask. Bad usage is fatal in all of these. */
#pragma once

#include "probes/live/llm-timing.h"
#include "probes/live/transcriber.h"
#include "rules/plan/request.h"
#include "src/options.h"

/* A server that was not named has no URL. */
#define DEFAULT_WAIT 60

struct servers {
	struct speech engine, reference;
	struct neighbor neighbor;
	struct transcriber transcriber;
};

/*
 * `published` is the URL of the unit's port under any scheme, or NULL. Where --url has another
 * protocol than the profile, the profile's "speech" is replaced to match. Nothing is contacted.
 * `unit_key` is the key that the unit gives its engine, or NULL. It is only sent to that port.
 */
struct servers servers_from(const struct request *request, json_t *profile, const char *published,
			    const char *unit_key);

/* Returns NULL, or why a library that the engine, reference or neighbor needs cannot be loaded. */
const char *servers_load(const struct servers *servers);

/* Asks the neighbor for its models and settles on one. Returns NULL, or why it gave no list. */
const char *neighbor_choose_model(struct neighbor *neighbor);

extern const struct option_row speech_options[];
