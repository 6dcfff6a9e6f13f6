/* Figures of a piece of speech. libsndfile is loaded on first use. */
#pragma once

#include "lib/json.h"

#define WAV_HEADER_SIZE 44

/* Returns NULL, or why libsndfile cannot be loaded. audio_measure() needs it. */
const char *audio_load(void);

bool audio_is_wav(const char *data, size_t size);

/*
 * Fills `audio` from a WAV file, and returns NULL or why it cannot be read:
 *   seconds, sample_rate, channels
 *   rms         of full scale, without any constant offset
 *   non_finite  how many samples are infinite or not a number
 *   digest      the same for the same samples
 */
const char *audio_measure(const char *data, size_t size, json_t *audio);

/* Makes a WAV file, in place, of bare mono samples: "s16le" or "f32le". */
void audio_add_header(char **data, size_t *size, const char *format, int64_t sample_rate);

/* About how long a text takes to say. */
double speaking_seconds(const char *utf8);
