/* What differs between the protocols by which a server is asked to speak. */
#pragma once

#include "probes/live/speech.h"

enum health {
	HEALTH_GOOD,
	HEALTH_LOADING, /* The server says that it is not ready yet. */
	HEALTH_SILENT,	/* Nothing answered, which is also how a server looks before it listens. */
	HEALTH_WYOMING, /* An HTTP request reached a Wyoming server. */
	HEALTH_NO_SPEECH, /* The server is healthy, and says that it offers no text-to-speech. */
	HEALTH_BAD,
};

/* One request for speech. */
struct utterance {
	const char *text;
	int64_t seed;
	int64_t max_frames; /* UNKNOWN when there is no cap. */
	bool streamed;
};

struct speech_protocol {
	const char *name;   /* As a profile's "speech.protocol" has it. */
	const char *scheme; /* Of the URL of a unit's published port. */
	bool always_streams;

	/* Returns NULL, or why a library that it needs cannot be loaded. May be NULL. */
	const char *(*load)(void);

	/* Runs a whole exchange, whose `problem` explains any answer but HEALTH_GOOD. */
	enum health (*ask_health)(const struct speech *speech, struct exchange *exchange);

	/* Fills in the settings that the server can tell. May be NULL. */
	void (*ask_settings)(struct speech *speech);

	/*
	 * After a refused warm-up, changes the request in the next way that might satisfy the
	 * server. `attempt` counts from 0. Returns false when nothing is left to try. May be NULL.
	 */
	bool (*amend)(struct speech *speech, int64_t status, int attempt);

	void (*start)(const struct speech *speech, const struct utterance *utterance,
		      struct exchange *exchange);

	/* Makes a WAV file of a reply that is not empty. Returns NULL, or why it is not audio. */
	const char *(*make_wav)(const struct speech *speech, const struct utterance *utterance,
				struct exchange *exchange);
};

extern const struct speech_protocol speech_over_http, speech_over_wyoming;
