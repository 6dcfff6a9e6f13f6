/* Works out how much computation an engine does for the speech that it generates. */
#pragma once

#include "lib/json.h"

struct work {
	/* For a ggml engine, per frame of audio, from the "speed" section of its profile. */
	double frames_per_second; /* The rate that equals real time; 0 if these are unknown. */
	double bytes, weights, layer_passes;

	/*
	 * For Piper and Kokoro on a CPU, per second of audio: the multiply-adds that all threads
	 * share, and those that one thread does alone. Both are 0 if they are unknown.
	 */
	double parallel, serial;

	const char *typical; /* The model that was assumed, since none was given; or NULL. */
};

/* `voice` is the name of a voice that the engine downloads itself, or NULL. */
struct work work_of(const json_t *profile, const json_t *models, const char *voice);
