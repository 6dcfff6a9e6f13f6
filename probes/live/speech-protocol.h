/* The interface that each speech protocol (HTTP and Wyoming) implements. */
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
	int64_t max_frames; /* UNKNOWN if there is no limit. */
	bool streamed;
};

struct speech_protocol {
	const char *name;   /* Value of "speech.protocol" in a profile. */
	const char *scheme; /* URL scheme, such as "tcp". */
	bool always_streams;

	/* Loads the protocol's libraries. Returns NULL, or an error message. Optional. */
	const char *(*load)(void);

	/* Sends a health check and waits. Unless it is good, `exchange->problem` says why. */
	enum health (*ask_health)(const struct speech *speech, struct exchange *exchange);

	/* Asks the server for settings such as its model, and stores them. Optional. */
	void (*ask_settings)(struct speech *speech);

	/*
	 * After a rejected warm-up, changes the request in the next way that might satisfy the
	 * server. `attempt` counts from 0. Returns false when nothing is left to try. Optional.
	 */
	bool (*amend)(struct speech *speech, int64_t status, int attempt);

	void (*start)(const struct speech *speech, const struct utterance *utterance,
		      struct exchange *exchange);

	/* If the reply only says where the audio is, replaces it with the audio. Optional. */
	void (*fetch_audio)(const struct speech *speech, struct exchange *exchange);

	/* Converts a non-empty reply to WAV. Returns NULL, or the reason why it is not audio. */
	const char *(*make_wav)(const struct speech *speech, const struct utterance *utterance,
				struct exchange *exchange);
};

extern const struct speech_protocol speech_over_http, speech_over_wyoming;
